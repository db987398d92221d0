// IEEE conversions between fp16 and fp32.
#include "isa/numerics/fp16.h"

#include <bit>
#include <cstddef>

#include "isa/numerics/minifloat.h"

namespace ktsim::numerics {
namespace {

constexpr int kDroppedBits = kFp32FractionBits - 10;
constexpr std::uint32_t kHiddenOne = 1U << kFp32FractionBits;

}  // namespace

Lane widen_fp16(Fp16 value) {
  const std::uint32_t sign = (value.bits & kFp16Sign) != 0 ? kFp32Sign : 0;
  const std::uint32_t magnitude = value.bits & 0x7FFFU;
  if (magnitude >= kFp16Infinity) return {sign | kFp32Infinity | magnitude << kDroppedBits};
  if (magnitude >= 0x400) return {sign | ((magnitude << kDroppedBits) + kFp16Rebias * kHiddenOne)};
  return {sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)};
}

Narrowed narrow_to_fp16(Lane lane) {
  const auto with_sign = [&](std::uint64_t magnitude) {
    return Fp16{static_cast<std::uint16_t>((lane.bits >> 16 & kFp16Sign) | magnitude)};
  };
  const std::uint32_t magnitude = lane.bits & ~kFp32Sign;
  if (magnitude > kFp32Infinity) return {with_sign(0x7E00 | (magnitude >> kDroppedBits & 0x1FF))};
  if (magnitude == kFp32Infinity) return {with_sign(kFp16Infinity)};
  const std::uint64_t rounded = round_to(kBinary16, decode(kBinary32, magnitude));
  if (rounded > kFp16Largest) return {with_sign(kFp16Largest), true};
  return {with_sign(rounded)};
}

void widen_fp16(const Word& word, Chunk& out) {
  const auto slots = std::bit_cast<Fp16Slots>(word);
  for (std::size_t i = 0; i < kLanes; ++i) out.lanes[i] = widen_fp16(Fp16{slots[i]});
}

LaneMask narrow_to_fp16(const Chunk& chunk, Word& out) {
  Fp16Slots slots{};
  unsigned saturated = 0;
  for (std::size_t i = 0; i < kLanes; ++i) {
    const Narrowed narrowed = narrow_to_fp16(chunk.lanes[i]);
    slots[i] = narrowed.value.bits;
    if (narrowed.saturated) saturated |= 1U << i;
  }
  out = std::bit_cast<Word>(slots);
  return static_cast<LaneMask>(saturated);
}

}  // namespace ktsim::numerics
