// The command's traces: their flags, an interrupt and a full disk.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tests/support/dump.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

class TraceFlags : public testing::Test {
 protected:
  /// A kernel that loops, after a round on the cluster.
  void save(int passes) const {
    Program program;
    program.send(kCluster, gemm(1, 1, 1)).end_round();
    program.launch(kCore, Kernel().repeat(passes, {alu(VectorOp::kAdd, 1, 2)}).add(kVhalt));
    sandbox_.save("capture", program.capture());
  }
  [[nodiscard]] CommandResult run_with(const std::string& flags) const {
    return sandbox_.shell("\"$ktsim\" run -q capture " + flags);
  }
  [[nodiscard]] std::string files() const { return sandbox_.shell("ls -A").out; }

  const Sandbox sandbox_;
};

TEST_F(TraceFlags, ChooseUnitsGroupsRoundsAndCycles) {
  save(10);
  ASSERT_EQ(run_with("--trace a.vcd --trace a.txt --trace-unit 1,0 --trace-signals units,clock "
                     "--trace-rounds 1: --trace-cycles 60:69")
                .status,
            0);
  const Dump dump = Dump::parse(sandbox_.read("a.vcd"));
  // Ten cycles of 3,333.3 ps.
  EXPECT_EQ(dump.last_time - dump.first_time, 33333);
  EXPECT_TRUE(dump.signals.contains("ktsim.accelerator.vector_1_0.pc"));
  EXPECT_FALSE(dump.signals.contains("ktsim.accelerator.vector_1_0.noc_in_valid"));
  EXPECT_FALSE(dump.signals.contains("ktsim.accelerator.cluster_1_1.busy"));
  EXPECT_EQ(lines_of(sandbox_.read("a.txt")).size(), 3U) << sandbox_.read("a.txt");
}

TEST_F(TraceFlags, RefuseWhatMakesNoSense) {
  save(1);
  for (const auto& [flags, message] : std::vector<std::pair<std::string, std::string>>{
           {"--trace a.vcd --trace-unit 9,9", "--trace-unit 9,9: the mesh has nothing there"},
           {"--trace a.vcd --trace-unit core", "the form is X,Y"},
           {"--trace a.vcd --trace-signals lnks", "the nearest is 'links'"},
           {"--trace a.vcd --trace-cycles 9:3", "it ends before it starts"},
           {"--trace a.vcd --trace-rounds one", "is no count"},
           {"--trace a.vcd --mode fast", "needs cycles"},
           {"--trace a.txt --mode fast --flight-recorder 9", "needs cycles"},
           {"--trace a.vcd --trace a.wav", "a.wav: a trace's extension picks its format"},
           {"--trace none/a.vcd --flight-recorder 9", "none/a.vcd"},
           {"--trace-unit 1,0", "--trace"}}) {
    const CommandResult result = run_with(flags);
    EXPECT_EQ(result.status, 2) << flags;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(files(), "capture\n");
  }
}

class EveryFormat : public TraceFlags, public testing::WithParamInterface<std::string> {};

TEST_P(EveryFormat, AFullDiskIsAnErrorAndKeepsTheOldFile) {
  save(3000);
  const std::string name = "a." + GetParam();
  sandbox_.write(name, "old");
  // A limit on the size of files makes writes fail as a full disk does.
  const CommandResult result =
      sandbox_.shell(fmt::format("ulimit -f 1; \"$ktsim\" run -q capture --trace {}", name));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr(name + ": "));
  EXPECT_THAT(result.err, HasSubstr("File too large"));
  EXPECT_EQ(sandbox_.read(name), "old");
  EXPECT_EQ(files(), name + "\ncapture\n");
}

INSTANTIATE_TEST_SUITE_P(All, EveryFormat, testing::Values("vcd", "txt", "log", "svg", "fst"));

TEST_F(TraceFlags, AnInterruptLeavesValidTracesAndNoResult) {
  Program program;
  const Kernel endless = Kernel{}.repeat(0xFF'FFFF, Kernel{kVbar, kVbar}).add(kVhalt);
  sandbox_.save("capture", program.launch(kCore, endless).capture());
  // The signal comes once the run is well under way. It is SIGTERM, since a command that is started
  // in the background has SIGINT ignored.
  const CommandResult result = sandbox_.shell(R"(mkfifo pipe.txt
      "$ktsim" run -q capture --trace a.vcd --trace a.fst --trace pipe.txt --out out.bin &
      { head -n 1000; kill $!; cat; } <pipe.txt >/dev/null
      rm pipe.txt; wait $!)");
  EXPECT_EQ(result.status, 128 + SIGTERM);
  EXPECT_THAT(result.err, HasSubstr("interrupted"));
  EXPECT_EQ(files(), "a.fst\na.fst.gtkw\na.vcd\na.vcd.gtkw\ncapture\n");
  const Dump dump = Dump::parse(sandbox_.read("a.vcd"));
  EXPECT_GT(dump.signals.at("ktsim.accelerator.vector_1_0.pc").size(), 100U);
  EXPECT_TRUE(Dump::parse(sandbox_.shell("fst2vcd a.fst").out).signals == dump.signals);
}

TEST_F(TraceFlags, AnFstFileHasNoDate) {
  save(10);
  ASSERT_EQ(run_with("--trace a.fst --trace b.fst").status, 0);
  EXPECT_TRUE(sandbox_.read("a.fst") == sandbox_.read("b.fst"));
  EXPECT_THAT(sandbox_.shell("fst2vcd a.fst").out, HasSubstr("$date\n\t-\n$end"));
}

}  // namespace
}  // namespace ktsim::test
