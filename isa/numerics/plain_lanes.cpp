// A vector core's datapath as loops over the scalar definitions.
#include <bit>

#include "isa/numerics/alu.h"
#include "isa/numerics/e8m15.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/plain.h"

namespace ktsim::numerics {
namespace {

using Fp32Slots = std::array<std::uint32_t, kLanes>;

E8M15 element(const Chunk& chunk, std::size_t index) { return {chunk.lanes[index].bits >> 8}; }

}  // namespace

void PlainLanes::evaluate(LaneOp op, Operand a, Operand b, Operand c, std::span<Chunk> out) const {
  for (std::size_t n = 0; n < out.size(); ++n) {
    for (std::size_t i = 0; i < kLanes; ++i) {
      out[n].lanes[i] =
          widen(alu_result(op, element(a[n], i), element(b[n], i), element(c[n], i), errata_));
    }
  }
}

LaneMask PlainLanes::compare(LaneOp op, const Chunk& a, const Chunk& b) const {
  unsigned holds = 0;
  for (std::size_t i = 0; i < kLanes; ++i) {
    if (alu_predicate(op, element(a, i), element(b, i))) holds |= 1U << i;
  }
  return static_cast<LaneMask>(holds);
}

void PlainLanes::from_fp16(const Word& word, Chunk& out) const { widen_fp16(word, out); }

LaneMask PlainLanes::to_fp16(const Chunk& chunk, Word& out) const {
  return narrow_to_fp16(chunk, out);
}

void PlainLanes::from_fp32(const std::array<Word, 2>& words, Chunk& out) const {
  const auto slots = std::bit_cast<Fp32Slots>(words);
  for (std::size_t i = 0; i < kLanes; ++i) out.lanes[i] = widen(round_fp32(slots[i]));
}

std::array<Word, 2> PlainLanes::to_fp32(const Chunk& chunk) const {
  Fp32Slots slots{};
  for (std::size_t i = 0; i < kLanes; ++i) slots[i] = numerics::to_fp32(element(chunk, i));
  return std::bit_cast<std::array<Word, 2>>(slots);
}

}  // namespace ktsim::numerics
