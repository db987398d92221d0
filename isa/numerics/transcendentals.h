// The lanes' exp2, log2, reciprocal and reciprocal square root.
#pragma once

#include <cstdint>

#include "isa/numerics/errata.h"
#include "isa/numerics/formats.h"

namespace ktsim::numerics {

/// A parabola's value is a fixed-point number with this many fraction bits.
inline constexpr int kParabolaBits = 20;
inline constexpr std::int32_t kParabolaOne = 1 << kParabolaBits;
/// The largest exponent field that exp2's range reduction takes: magnitudes below 256.
inline constexpr int kExp2TopExponent = 134;

E8M15 lane_exp2(E8M15 x, const ArithmeticErrata& errata);
E8M15 lane_log2(E8M15 x);
E8M15 lane_inv(E8M15 x);
E8M15 lane_rsqrt(E8M15 x);

}  // namespace ktsim::numerics
