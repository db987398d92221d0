// The trace of instructions.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/program.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

std::vector<std::string> trace_of(const Program& program, Timing timing) {
  const Sandbox sandbox;
  run(program, {.timing = timing, .traces = {sandbox.path("trace.txt")}});
  return lines_of(sandbox.read("trace.txt"));
}

Program two_rounds() {
  Program program;
  return program.send(kCluster, gemm(1, 2, 3))
      .end_round()
      .launch(kCore, {kVbar, {.op = VectorOp::kRed}});
}

TEST(InstructionLog, GivesTheFirstAndLastCycleWithinTheRound) {
  // The first flit of a round reaches its unit in cycle 57, and the others five cycles apart.
  EXPECT_THAT(
      trace_of(two_rounds(), Timing::kTimed),
      testing::ElementsAre("# round     start       end  node   instruction",
                           "      0        61        65  (1,1)  GEMM gm=1 gn=2 nk=3 anchor=40",
                           "      1        61        62  (1,0)  IMEM word=0xe0000000",
                           "      1        66        67  (1,0)  IMEM addr=1 word=0x98000000",
                           "      1        74        78  (1,0)      0: VBAR",
                           "      1        79        82  (1,0)      1: VRED",
                           "      1        71        82  (1,0)  RUN  # fault 4"));
}

TEST(InstructionLog, HasTheSameInstructionsButNoCyclesInTheFastMode) {
  constexpr std::size_t kNodeColumn = 29;
  const std::vector<std::string> timed = trace_of(two_rounds(), Timing::kTimed);
  const std::vector<std::string> fast = trace_of(two_rounds(), Timing::kFast);
  ASSERT_EQ(fast.size(), timed.size());
  for (std::size_t line = 1; line < fast.size(); ++line) {
    EXPECT_EQ(fast[line], timed[line].substr(0, 7) + "         -         -  " +
                              timed[line].substr(kNodeColumn));
  }
}

TEST(InstructionLog, ShowsTheSameValuesInBothModes) {
  Program program;
  const Address ones = program.constant_fp16(kFp16EntryWords, 0x3C00);
  // MXFP7 holds 1 as 57 times 9/512, so 32 products come to 32.125.
  program.send(kCluster, {fill(Side::kA, ones, 1), fill(Side::kB, ones, 1), gemm(1, 1, 1),
                          drain(program.output(1), 1)});
  program.describe_memory(kCore, 0, ones, 1).describe_l1(kCore, 1, 1);
  program.launch(kCore, Kernel().set_length(16).add({vfill(0), kVbar, vld(0, 1),
                                                     alu(VectorOp::kAdd, 1, 0, 0, 0),
                                                     vsetmode(Mode::kFlat), kVhalt}));
  const auto values = [&](Timing timing) {
    const Sandbox sandbox;
    RunOptions options{.timing = timing, .traces = {sandbox.path("trace.txt")}};
    options.trace_filter.groups |= SignalFilter::bit(SignalGroup::kValues);
    run(program, options);
    std::vector<std::string> lines;
    for (const std::string& line : lines_of(sandbox.read("trace.txt"))) {
      if (const auto at = line.find("-> "); at != std::string::npos)
        lines.push_back(line.substr(at + 3));
    }
    return lines;
  };
  const std::vector<std::string> timed = values(Timing::kTimed);
  for (const char* start :
       {"A0[0] = scale", "tile[0] = 32.125 32.125", "drained[0] = 5004 5004", "L1[0] = 3c00 3c00",
        "V0[0..15] = 1 1", "V1[0..15] = 2 2", "S15 = 0x000010"}) {
    EXPECT_THAT(timed, testing::Contains(testing::StartsWith(start)));
  }
  EXPECT_THAT(values(Timing::kFast), testing::UnorderedElementsAreArray(timed));
}

TEST(InstructionLog, EndsWithWhatNeverRetired) {
  for (const Timing timing : kBothModes) {
    EXPECT_EQ(trace_of(Program().send(kCluster, fill(Side::kA, {}, 256)), timing).back(),
              "# never ends on (1,1): FILL n=256");
  }
}

}  // namespace
}  // namespace ktsim::test
