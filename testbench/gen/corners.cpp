// Builds such operands from their bits.
#include "testbench/gen/corners.h"

namespace ktsim::gen {
namespace {

constexpr std::uint32_t kSignBit = 0x80'0000;
constexpr std::uint32_t kFractionMask = 0x7FFF;
constexpr std::uint32_t kExponentStep = 0x8000;

std::uint32_t random_bits(Random& dice, int most) {
  return static_cast<std::uint32_t>(dice.between(0, most));
}

/// Half of the last place of `value`, with its sign.
std::uint32_t half_place(std::uint32_t value) {
  return (value & ~kFractionMask) - 16 * kExponentStep;
}

}  // namespace

std::uint32_t random_scalar(Random& dice) {
  const auto magnitude = static_cast<std::uint32_t>(dice.between(0x3E'0000, 0x40'8000));
  return dice.one_in(4) ? magnitude | kSignBit : magnitude;
}

OperandPair corner_terms(Random& dice) {
  const std::uint32_t value = random_scalar(dice);
  const std::uint32_t sign = dice.one_in(2) ? kSignBit : 0;
  switch (dice.below(10)) {
    case 0:
    case 1:
    case 2: return {value, half_place(value) ^ sign};
    case 3: return {value, (half_place(value) + dice.pick({1U, ~0U})) ^ sign};
    case 4:
    case 5:
    case 6: return {value | kFractionMask, half_place(value) + dice.pick({0U, 1U, 0x4000U})};
    case 7:
    case 8: return {value, (value + static_cast<std::uint32_t>(dice.spread(255))) ^ kSignBit};
    default:
      return dice.one_in(2) ? OperandPair{0x7F'7FFF ^ sign, 0x7F'0000 ^ sign}
                            : OperandPair{0x00'8001 ^ sign, 0x80'8000 ^ sign};
  }
}

OperandPair corner_factors(Random& dice) {
  const std::uint32_t scale = random_scalar(dice) & ~kFractionMask;
  // (2 - 2^-14)(1 + 2^-15) is just under 2.
  if (dice.one_in(3)) return {scale | (kFractionMask - 1), 0x3F'8001};
  // Two odd multiples of 2^-8 below 1.4 give an odd multiple of 2^-16 below 2.
  const auto odd = [&] { return (2 * random_bits(dice, 50) + 1) << 7; };
  const std::uint32_t first = scale | odd();
  return {first, 0x3F'8000 | odd()};
}

std::uint32_t corner_of_fp16(Random& dice) {
  constexpr std::uint32_t kDropped = 0x1F;
  const std::uint32_t value = random_scalar(dice);
  switch (dice.below(6)) {
    case 0:
    case 1: return (value & ~kDropped) | 0x10;
    case 2: return (value & ~kFractionMask) | 0x7FF0 | random_bits(dice, 15);
    case 3:
    case 4: return (value & (kSignBit | 0x7E00)) | (101 + random_bits(dice, 11)) * kExponentStep;
    default: return (value & kSignBit) | (0x47'7FE0 + random_bits(dice, 63));
  }
}

}  // namespace ktsim::gen
