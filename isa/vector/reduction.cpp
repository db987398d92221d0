// Reductions, in the shape of the hardware's tree: the order of the roundings decides the bits.
#include "isa/vector/datapath.h"

namespace ktsim {
namespace {

/// Up to a register of values, packed from the first lane on.
class Level {
 public:
  Level(const VectorRegister& values, std::size_t count) : values_(values), count_(count) {}

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] Chunk& first() { return values_[0]; }

  /// Combines each adjacent pair, the lower as operand `a`.
  void fold(const LaneArithmetic& lanes, LaneOp op) {
    count_ /= 2;
    const int chunks = static_cast<int>((count_ + kLanes - 1) / kLanes);
    // Whole chunks are quicker to move, whatever their last lanes hold.
    for (int chunk = 0; chunk < 2 * chunks; ++chunk) {
      const std::size_t first = static_cast<std::size_t>(chunk % 2) * kLanes / 2;
      for (std::size_t pair = 0; pair < kLanes / 2; ++pair) {
        lower_[chunk / 2].lanes[first + pair] = values_[chunk].lanes[2 * pair];
        upper_[chunk / 2].lanes[first + pair] = values_[chunk].lanes[2 * pair + 1];
      }
    }
    lanes.evaluate(op, {lower_.data()}, {upper_.data()}, {upper_.data()},
                   {values_.data(), static_cast<std::size_t>(chunks)});
  }

 private:
  VectorRegister values_;
  Indexed<Chunk, kRegisterChunks / 2> lower_;
  Indexed<Chunk, kRegisterChunks / 2> upper_;
  std::size_t count_;
};

Lane identity(LaneOp node) {
  constexpr E8M15 kInfinity{0x7F8000};
  constexpr E8M15 kMinusInfinity{0xFF8000};
  if (node == LaneOp::kFoldMax) return widen(kMinusInfinity);
  return node == LaneOp::kFoldMin ? widen(kInfinity) : Lane{};
}

/// Each beat folds to one value, which joins the identity in a slot of its own. Then the sixteen
/// slots fold.
Lane fold_tree(const LaneArithmetic& lanes, const ReductionKind& kind, const VectorRegister& values,
               std::size_t count) {
  Level leaves(values, count);
  const LaneOp op = *kind.node;
  const std::size_t beats = leaves.count() / (kind.leaf ? kLanes / 2 : kLanes);
  while (leaves.count() > beats) leaves.fold(lanes, op);

  VectorRegister slots;
  slots[0].lanes.fill(identity(op));
  Chunk& folds = leaves.first();
  lanes.evaluate(op, {&folds}, {slots.data()}, {slots.data()}, {&folds, 1});
  std::copy_n(folds.lanes.begin(), beats, slots[0].lanes.begin());

  Level tail(slots, kLanes);
  while (tail.count() > 1) tail.fold(lanes, op);
  return tail.first().lanes[0];
}

}  // namespace

void VectorDatapath::reduce(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  const ReductionKind& kind = reduction_row(word.kind);
  if (!kind.node) return write_scalar(word.vd, test_predicate(step) ? kScalarOne : E8M15{});
  const LaneArithmetic& lanes = context_.lanes();
  const auto chunks = static_cast<std::size_t>(step.chunks);
  VectorRegister leaves = state_.vectors[word.va];
  if (kind.leaf == LaneOp::kExp2) report_exp2_wraps({step.origin}, {leaves.data()}, chunks);
  if (kind.leaf) {
    const Operand other{state_.vectors[word.vb].data()};
    lanes.evaluate(*kind.leaf, {leaves.data()}, other, other, {leaves.data(), chunks});
  }
  for (int chunk = 0; chunk < step.leaves.chunks(); ++chunk)
    write_lanes(step.leaves.target, chunk, leaves[chunk], step.leaves.written_lanes(state_, chunk));
  write_scalar(word.vd, lanes.to_scalar(fold_tree(lanes, kind, leaves, chunks * kLanes)));
}

bool VectorDatapath::test_predicate(const KernelStep& step) const {
  const int pr = step.tested_predicate();
  bool any = false;
  bool all = true;
  for (int chunk = 0; chunk < state_.chunks(); ++chunk) {
    const LaneMask live = step.result.lanes(chunk);
    const LaneMask set = state_.predicates[pr][chunk] & live;
    any = any || set != 0;
    all = all && set == live;
  }
  return step.instruction.kind == Reduction::kAny ? any : all;
}

}  // namespace ktsim
