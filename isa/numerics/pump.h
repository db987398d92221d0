// How a double-pumped cluster joins two K blocks' products before it rounds them.
#pragma once

#include <algorithm>
#include <utility>

#include "isa/numerics/errata.h"
#include "isa/numerics/mxfp7.h"

namespace ktsim::numerics {

/// A product is below 2^25, so nothing survives a shift this long.
inline constexpr int kLongestMergeShift = 30;

/// The sum at the larger exponent. The other product is truncated towards zero to fit.
constexpr BlockProduct merge_pair(BlockProduct first, BlockProduct next,
                                  const ArithmeticErrata& errata) {
  if (!errata.pump_zero_block) {
    if (first.value == 0) return next;
    if (next.value == 0) return first;
  }
  if (first.exponent < next.exponent) std::swap(first, next);
  const int shift = std::min(first.exponent - next.exponent, kLongestMergeShift);
  return {first.value + next.value / (1 << shift), first.exponent};
}

/// What the `pump-odd-nk` erratum leaves of a pair.
constexpr BlockProduct larger_scale(BlockProduct first, BlockProduct next) {
  return first.exponent > next.exponent ? first : next;
}

}  // namespace ktsim::numerics
