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

TEST(InstructionLog, EndsWithWhatNeverRetired) {
  for (const Timing timing : kBothModes) {
    EXPECT_EQ(trace_of(Program().send(kCluster, fill(Side::kA, {}, 256)), timing).back(),
              "# never ends on (1,1): FILL n=256");
  }
}

}  // namespace
}  // namespace ktsim::test
