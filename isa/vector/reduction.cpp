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
    std::array<Chunk, kRegisterChunks / 2> lower;
    std::array<Chunk, kRegisterChunks / 2> upper;
    for (std::size_t index = 0; index < count_; ++index) {
      lower[index / kLanes].lanes[index % kLanes] = at(2 * index);
      upper[index / kLanes].lanes[index % kLanes] = at(2 * index + 1);
    }
    lanes.evaluate(op, {lower.data()}, {upper.data()}, {upper.data()},
                   {values_.data(), (count_ + kLanes - 1) / kLanes});
  }

 private:
  [[nodiscard]] Lane at(std::size_t index) const {
    return values_[static_cast<int>(index / kLanes)].lanes[index % kLanes];
  }

  VectorRegister values_;
  std::size_t count_;
};

LaneOp combiner(Reduction kind) {
  if (kind == Reduction::kMax) return LaneOp::kFoldMax;
  return kind == Reduction::kMin ? LaneOp::kFoldMin : LaneOp::kAdd;
}

Lane identity(Reduction kind) {
  constexpr E8M15 kInfinity{0x7F8000};
  constexpr E8M15 kMinusInfinity{0xFF8000};
  if (kind == Reduction::kMax) return widen(kMinusInfinity);
  return kind == Reduction::kMin ? widen(kInfinity) : Lane{};
}

/// Each beat folds to one value, which joins the identity in a slot of its own. Then the sixteen
/// slots fold.
Lane fold_tree(const LaneArithmetic& lanes, Reduction kind, const VectorRegister& values,
               std::size_t count) {
  Level leaves(values, count);
  const LaneOp op = combiner(kind);
  const std::size_t beats = leaves.count() / (folds_half_chunks(kind) ? kLanes / 2 : kLanes);
  while (leaves.count() > beats) leaves.fold(lanes, op);

  VectorRegister slots;
  slots[0].lanes.fill(identity(kind));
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
  if (word.kind >= Reduction::kAny) {
    write_scalar(word.vd, test_predicate(step) ? kScalarOne : E8M15{});
    return;
  }
  const LaneArithmetic& lanes = context_.lanes();
  VectorRegister leaves = state_.vectors[word.va];
  if (word.kind == Reduction::kExpSum) {
    report_exp2_wraps({step.origin}, {leaves.data()}, static_cast<std::size_t>(step.chunks));
  }
  if (folds_half_chunks(word.kind)) {
    const Operand other{state_.vectors[word.vb].data()};
    lanes.evaluate(word.kind == Reduction::kExpSum ? LaneOp::kExp2 : LaneOp::kMul, {leaves.data()},
                   other, other, {leaves.data(), static_cast<std::size_t>(state_.chunks())});
  }
  if (word.kind == Reduction::kExpSum) {
    const int pm = context_.errata().expsum_stale_mask ? step.latches.pm : 0;
    for (int chunk = 0; chunk < state_.chunks(); ++chunk) {
      write_lanes(word.vb, chunk, leaves[chunk], state_.enabled_lanes(word.pr, pm, chunk));
    }
  }
  write_scalar(word.vd, lanes.to_scalar(fold_tree(lanes, word.kind, leaves,
                                                  static_cast<std::size_t>(state_.length))));
}

bool VectorDatapath::test_predicate(const KernelStep& step) const {
  const int pr = tested_predicate(step, context_.errata());
  bool any = false;
  bool all = true;
  for (int chunk = 0; chunk < state_.chunks(); ++chunk) {
    const LaneMask live = state_.live_lanes(chunk);
    const LaneMask set = state_.predicates[pr][chunk] & live;
    any = any || set != 0;
    all = all && set == live;
  }
  return step.instruction.kind == Reduction::kAny ? any : all;
}

}  // namespace ktsim
