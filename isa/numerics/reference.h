// The `reference` profile: the values of KohakuTPU's Python model, which rounds from float64.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "isa/numerics/arithmetic.h"

namespace ktsim::numerics {

/// Rounds to `width` significant bits, to nearest even. `value` is not a NaN.
constexpr double round_significand(double value, int width) {
  const int dropped = 53 - width;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t below_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  return std::bit_cast<double>((bits + below_half + (bits >> dropped & 1)) >> dropped << dropped);
}

/// What a lane computes, in float64.
double unrounded(LaneOp op, double a, double b, double c);

/// The profiles share a quantiser and the lanes' fp16 converters, which come from `rtl`.
std::unique_ptr<MatrixArithmetic> make_reference_matrix(std::unique_ptr<MatrixArithmetic> rtl);
std::unique_ptr<LaneArithmetic> make_reference_lanes(std::unique_ptr<LaneArithmetic> rtl);

}  // namespace ktsim::numerics
