// Runs the programs of examples/cosim: a SystemC unit, and Verilated RTL with its planted bugs.
#include <gmock/gmock.h>

#include <map>

#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The examples are built beside the command.
std::string command(const char* program, const char* capture, const std::string& flags) {
  return "'" + std::filesystem::path(KTSIM_COMMAND).replace_filename(program).string() + "' '" +
         example(capture).string() + "' " + flags;
}

constexpr const char* kUpperCaseJob = "cosim/upper_case.kasm";
constexpr const char* kUpperCaseText =
    "THIS TEXT FILLS TWO WORDS OF MEMORY, A WORD FOR AN INSTRUCTION.\n";

TEST(SystemCUnit, RunsItsOwnInstructionsAtItsOwnTokenWithOrWithoutStalls) {
  const Sandbox sandbox;
  for (const std::string flags : {"", "--set shake_seed=3", "--no-lockstep"}) {
    const CommandResult result =
        sandbox.shell(command("upper_case_unit", kUpperCaseJob, "--out text " + flags));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("upc unit (1,0): 2 instructions, 6 flits in and 8 out"));
    EXPECT_THAT(result.out,
                HasSubstr(flags == "--no-lockstep" ? "not checked" : "4 flits compared"));
    EXPECT_EQ(sandbox.read("text"), kUpperCaseText);
  }
}

TEST(SystemCUnit, IsNoVectorCoreInLockstep) {
  const CommandResult result = Sandbox().shell(command("upper_case_unit", "rtl/job", ""));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("vector core (1,0) sends a wrong flit"));
}

TEST(OwnRtl, RunsInLockstepWithAFunctionalModel) {
#ifndef KTSIM_HAS_UPPER_CASE_RTL
  GTEST_SKIP() << "it is not built";
#endif
  const Sandbox sandbox;
  const auto run = [&](const char* flags) {
    return sandbox.shell(command("upper_case_in_mesh", kUpperCaseJob, flags));
  };
  EXPECT_EQ(run("--back-pressure 1 --out text").status, 0);
  EXPECT_EQ(sandbox.read("text"), kUpperCaseText);
  EXPECT_THAT(run("+bug").err, HasSubstr("OP_0 w0=0x1000  # upper_case.kasm:10"));
}

class RtlInMesh : public testing::Test {
 protected:
  void SetUp() override {
#ifndef KTSIM_HAS_SMALL_CORE
    GTEST_SKIP() << "Verilator was not found";
#endif
  }

  CommandResult run(const std::string& flags) {
    return sandbox_.shell(command("small_core_in_mesh", "rtl/job", flags));
  }

  void expect_failure(const std::string& flags, int status,
                      const testing::Matcher<std::string>& message) {
    const CommandResult result = run(flags);
    EXPECT_EQ(result.status, status) << flags;
    EXPECT_THAT(result.err, message) << flags;
  }

  std::string model_bytes() {
    EXPECT_EQ(sandbox_.ktsim({"run", example("rtl/job"), "--out", "model.bin"}).status, 0);
    return sandbox_.read("model.bin");
  }

  Sandbox sandbox_;
};

TEST_F(RtlInMesh, TheCleanCoreGivesTheModelsBytes) {
  const std::string expected = model_bytes();
  for (const std::string flags :
       {"", "--no-lockstep", "--lockstep --back-pressure 1", "--back-pressure 2 --node 1,0",
        "--set shake_seed=5 --set router_queue_depth=2"}) {
    const CommandResult result = run("--out rtl.bin " + flags);
    EXPECT_EQ(result.status, 0) << flags << "\n" << result.err;
    EXPECT_TRUE(sandbox_.read("rtl.bin") == expected) << flags;
  }
}

TEST_F(RtlInMesh, ItsFlitTracePassesCompare) {
  ASSERT_EQ(run("--trace ports.log").status, 0);
  EXPECT_EQ(sandbox_.ktsim({"compare", example("rtl/job"), "ports.log"}).status, 0);
}

TEST_F(RtlInMesh, AWrongRoundingChangesTheBytesAndLockstepNamesTheElement) {
  EXPECT_EQ(run("+bug=rounding --no-lockstep --out rtl.bin").status, 0);
  EXPECT_FALSE(sandbox_.read("rtl.bin") == model_bytes());
  expect_failure("+bug=rounding +no_retirement --report report.json", 1,
                 AllOf(HasSubstr("vector core (1,0) sends a wrong flit"), HasSubstr("element")));
  EXPECT_THAT(sandbox_.read("report.json"), HasSubstr(R"("outcome": "mismatch")"));
}

TEST_F(RtlInMesh, LockstepCatchesADroppedFlit) {
  expect_failure("+bug=drop --lockstep --trace last.log --flight-recorder 50", 1,
                 AllOf(HasSubstr("mismatch:"), HasSubstr("MEM_WR_DATA")));
  EXPECT_THAT(sandbox_.read("last.log"), HasSubstr("1,0 out"));
}

TEST_F(RtlInMesh, BackPressureShowsABrokenHandshake) {
  expect_failure("+bug=handshake --lockstep --back-pressure 1", 1,
                 HasSubstr("breaks the handshake"));
  expect_failure("+bug=handshake --no-lockstep --back-pressure 1 --silent-cycles 2000", 1,
                 AllOf(HasSubstr("hang:"), HasSubstr("silent for the limit of 2000 cycles")));
}

TEST_F(RtlInMesh, AWrongProgramIsToldOfAndIsNoFaultOfTheDesigns) {
  sandbox_.write("a.kasm",
                 "machine map=min\nkernel k\n  VADD v0, v1, v2\n  VSETVL s0\n  VHALT\nend\n"
                 "round\n  kick (1,0)\n    upload k\n    RUN\nend\n");
  const std::string program = R"("${ktsim%/*}"/small_core_in_mesh a.kasm)";
  const CommandResult result = sandbox_.shell(program);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, AllOf(HasSubstr("unwritten-read"), HasSubstr("signals code 7"),
                                HasSubstr("the program is wrong and the design is not")));
  EXPECT_EQ(sandbox_.shell(program + " --no-lockstep").status, 1);
}

/// The values of one signal by their times, for the first of that name after `scope`.
std::map<std::int64_t, std::string> changes_of(const std::string& dump, const std::string& scope,
                                               const std::string& name) {
  const std::size_t end = dump.find(" " + name + " ", dump.find("module " + scope + " "));
  const std::string code = dump.substr(0, end).substr(dump.rfind(' ', end - 1) + 1);
  std::map<std::int64_t, std::string> changes;
  std::int64_t time = 0;
  for (const std::string& line : lines_of(dump)) {
    if (line.starts_with('#')) time = std::stoll(line.substr(1));
    if (line.size() > 1 && (line.substr(1) == code || line.ends_with(" " + code)))
      changes[time] = line.substr(0, line.size() - code.size());
  }
  return changes;
}

TEST_F(RtlInMesh, OneWaveformHasTheDesignAndTheModelOnOneTimeBase) {
  ASSERT_EQ(run("--trace all.vcd --trace-unit 1,0").status, 0);
  const std::string all = sandbox_.read("all.vcd");
  const auto offers = changes_of(all, "rtl", "noc_out_valid");
  EXPECT_GT(offers.size(), 50U);
  EXPECT_EQ(offers, changes_of(all, "vector_1_0", "noc_out_valid"));
  EXPECT_THAT(all, HasSubstr("sVFMA"));

  ASSERT_EQ(run("+bug=rounding --trace cut.vcd --trace cut.fst --flight-recorder 30").status, 1);
  const std::string cut = sandbox_.read("cut.vcd");
  EXPECT_EQ(changes_of(cut, "ktsim", "clk").size(), 60U);
  EXPECT_THAT(changes_of(cut, "sequencer", "element").rbegin()->second, "b101 ");
  EXPECT_THAT(sandbox_.shell("fst2vcd cut.fst").out, HasSubstr("passes_left"));
}

TEST_F(RtlInMesh, BadInputIsStatusTwo) {
  EXPECT_THAT(sandbox_.shell(command("small_core_in_mesh", "recordings/matmul_32x128x32", "")).err,
              HasSubstr("compared no flit"));
  expect_failure("+bug=typo", 2, HasSubstr("stops before the end of its reset"));
  expect_failure("--node 1,1", 2, HasSubstr("1,0"));
  expect_failure("--silent-cycles 0", 2, HasSubstr("--silent-cycles"));
  sandbox_.write("mesh.txt", "xxx nul xxx\nmag mat nul\nxxx nul xxx\n");
  expect_failure("--set map=mesh.txt", 2, HasSubstr("no unit can be seated at (1,0)"));
}

}  // namespace
}  // namespace ktsim::test
