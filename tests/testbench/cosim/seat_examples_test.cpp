// Runs the programs of examples/cosim: a SystemC unit, and Verilated RTL with its planted bugs.
#include <gmock/gmock.h>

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

TEST(SystemCUnit, RunsItsOwnInstructionsWithOrWithoutStalls) {
  const Sandbox sandbox;
  for (const std::string flags : {"", "--set shake_seed=3"}) {
    const CommandResult result =
        sandbox.shell(command("upper_case_unit", "cosim/upper_case_job", "--out text " + flags));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("(1,0): 2 instructions, 6 flits in and 8 out"));
    EXPECT_EQ(sandbox.read("text"),
              "THIS TEXT FILLS TWO WORDS OF MEMORY, A WORD FOR AN INSTRUCTION.\n");
  }
}

TEST(SystemCUnit, IsNoVectorCoreInLockstep) {
  const CommandResult result =
      Sandbox().shell(command("upper_case_unit", "cosim/upper_case_job", "--lockstep"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("vector core (1,0) sends a wrong flit"));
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
       {"", "--lockstep", "--lockstep --back-pressure 1", "--back-pressure 2 --node 1,0",
        "--lockstep --set shake_seed=5 --set router_queue_depth=2"}) {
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
  EXPECT_EQ(run("+bug=rounding --out rtl.bin").status, 0);
  EXPECT_FALSE(sandbox_.read("rtl.bin") == model_bytes());
  expect_failure("+bug=rounding --lockstep --report report.json", 1,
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
  expect_failure("+bug=handshake --back-pressure 1 --silent-cycles 2000", 1,
                 AllOf(HasSubstr("hang:"), HasSubstr("silent for the limit of 2000 cycles")));
}

TEST_F(RtlInMesh, BadInputIsStatusTwo) {
  expect_failure("+bug=typo", 2, HasSubstr("stops before the end of its reset"));
  expect_failure("--node 1,1", 2, HasSubstr("1,0"));
  expect_failure("--silent-cycles 0", 2, HasSubstr("--silent-cycles"));
  sandbox_.write("mesh.txt", "xxx nul xxx\nmag mat nul\nxxx nul xxx\n");
  expect_failure("--set map=mesh.txt", 2, HasSubstr("no unit can be seated at (1,0)"));
}

}  // namespace
}  // namespace ktsim::test
