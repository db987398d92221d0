// A kernel's control flow and its faults.
#include "isa/vector/sequencer.h"

#include <gtest/gtest.h>

#include "tests/support/instructions.h"

namespace ktsim::test {
namespace {

using enum VectorOp;

constexpr VectorInstruction kMove = alu(kMov, 1, 0);

constexpr VectorInstruction chained(VectorOp op) {
  return {.op = op, .sa = Source::kChain, .sb = Source::kChain, .sc = Source::kChain};
}

/// The steps up to a VHALT or a fault.
std::vector<KernelStep> steps_of(Kernel kernel, const VectorState& start = {}) {
  VectorState state = start;
  std::ranges::copy(kernel.add(kVhalt).words, state.kernel.begin());
  std::vector<KernelStep> steps;
  do {
    steps.push_back(next_step(state, {}));
  } while (steps.back().fault == VectorFault::kNone && steps.back().instruction.op != kHalt &&
           steps.size() < 100);
  return steps;
}

int fault_of(const Kernel& kernel, const VectorState& state = {}) {
  return static_cast<int>(steps_of(kernel, state).back().fault);
}

TEST(Sequencer, EachFaultHasItsDocumentedCode) {
  VectorState long_walk;
  long_walk.descriptors[0].dimensions = {Dimension{1, 256}};
  EXPECT_EQ(fault_of({vfill(0)}, long_walk), 0);
  long_walk.descriptors[0].dimensions = {Dimension{1, 257}};

  EXPECT_EQ(fault_of({vld(0, 0, 0, DataType{3})}), 1);
  EXPECT_EQ(fault_of({vsetmode(Mode::kD2), kMove, kMove}), 2);
  EXPECT_EQ(fault_of({chained(kMov)}), 3);
  EXPECT_EQ(fault_of({{.op = kRed}}), 4);
  EXPECT_EQ(fault_of({vfill(0)}, long_walk), 5);
  EXPECT_EQ(fault_of({vdrain(0)}, long_walk), 5);
  EXPECT_EQ(fault_of(Kernel().repeat(2, Kernel().repeat(2, {kMove}))), 6);
  EXPECT_EQ(fault_of(Kernel().set_length(0)), 7);
  EXPECT_EQ(fault_of(Kernel().set_length(129)), 7);
  EXPECT_EQ(fault_of(Kernel().set_length(17).add({vsetmode(Mode::kTree), {.op = kRed}})), 8);
  EXPECT_EQ(fault_of(Kernel().set_length(17).add({.op = kRed, .kind = Reduction::kAny})), 0);
}

TEST(Sequencer, ALoopRunsAtLeastOnce) {
  const auto places = [](int passes) {
    std::vector<int> pcs;
    for (const KernelStep& step : steps_of(Kernel().repeat(passes, {kMove, kMove}))) {
      pcs.push_back(step.origin.pc);
    }
    return pcs;
  };
  EXPECT_EQ(places(0), (std::vector{0, 2, 3, 4, 5}));
  EXPECT_EQ(places(3), (std::vector{0, 2, 3, 4, 3, 4, 3, 4, 5}));
}

TEST(Sequencer, ALoopThatEndsInsideAWordStaysOpen) {
  Kernel kernel{alu(kLoop, 0, 0, 1)};
  EXPECT_EQ(fault_of(kernel.set_scalar(0, 0).repeat(1, {kMove})), 6);
}

TEST(Sequencer, AChainTakesItsOperandsFromItsHeadAndItsTargetFromItsTail) {
  VectorInstruction tail = chained(kCmpEq);
  tail.vd = 9;
  tail.pr = 3;
  const KernelStep step =
      steps_of({vsetmode(Mode::kD4), alu(kFma, 1, 2, 3, 4), chained(kNeg), chained(kAbs), tail})[1];
  const Chain& chain = step.chain;
  EXPECT_EQ(chain.depth, 4);
  EXPECT_EQ(chain.operands, (std::array{2, 3, 4}));
  EXPECT_EQ(std::tuple(chain.vd, step.result.target, step.result.file),
            std::tuple(9, 3, Flow::File::kPredicate));
}

TEST(Sequencer, AWordOfAnotherKindInsideAChainIsAnAluOperation) {
  for (int code = static_cast<int>(kCvt); code <= static_cast<int>(kHalt); ++code) {
    Kernel kernel{vsetmode(Mode::kD2), kMove, chained(kMov)};
    kernel.words.back() |= static_cast<std::uint32_t>(code) << 27;
    const LaneOp wanted = code == 0x12   ? LaneOp::kInv
                          : code == 0x13 ? LaneOp::kRsqrt
                                         : LaneOp::kMov;
    EXPECT_EQ(steps_of(kernel)[1].chain.stages[1].op, wanted) << code;
  }
}

}  // namespace
}  // namespace ktsim::test
