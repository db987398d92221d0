// Rounding to nearest even, the one rule that every datapath ends with.
#pragma once

#include <bit>
#include <cstdint>

namespace ktsim::numerics {

/// `value / 2^shift` to nearest even, for a shift of 1 to 63. `sticky` stands for set bits that
/// were lost below `value`, so it turns a tie into a step up.
constexpr std::uint64_t shift_right_rounded(std::uint64_t value, int shift, bool sticky = false) {
  const std::uint64_t kept = value >> shift;
  const std::uint64_t rest = value - (kept << shift);
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const bool up = rest > half || (rest == half && (sticky || kept % 2 == 1));
  return kept + (up ? 1 : 0);
}

struct Normalised {
  std::uint32_t significand = 0;  ///< With its leading one.
  int position = 0;               ///< Of the leading one in the input, after any carry.
};

/// Rounds a positive integer to `width` significant bits.
constexpr Normalised normalise(std::uint64_t value, int width, bool sticky = false) {
  const int length = static_cast<int>(std::bit_width(value));
  if (length <= width) return {static_cast<std::uint32_t>(value << (width - length)), length - 1};
  const auto rounded =
      static_cast<std::uint32_t>(shift_right_rounded(value, length - width, sticky));
  if (rounded >> width != 0) return {rounded / 2, length};
  return {rounded, length - 1};
}

}  // namespace ktsim::numerics
