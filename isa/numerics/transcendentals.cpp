// Each function reduces its argument to [0, 1), evaluates a parabola and restores the exponent.
#include "isa/numerics/transcendentals.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "isa/numerics/e8m15.h"
#include "isa/numerics/segments.h"

namespace ktsim::numerics {
namespace {

constexpr int kBias = 127;

/// `point` is a row of the table above 12 bits of position in that row. `at_zero` replaces the
/// fit at point 0, which makes the functions exact at powers of two.
template <std::size_t kRows>
std::int32_t parabola(const Parabolas<kRows>& table, std::uint32_t point, std::int32_t at_zero) {
  if (point == 0) return at_zero;
  const std::size_t row = point >> 12;
  const std::int64_t position = point & 0xFFF;
  const std::int64_t slope = table.c1[row] + ((table.c2[row] * position + 0x8000) >> 16);
  return static_cast<std::int32_t>(table.c0[row] + ((slope * position + 0x8000) >> 16));
}

std::uint32_t fraction_point(E8M15 x) { return fraction(x) << 2; }

/// Rounds `value * 2^scale`, where `value` is a parabola's fixed-point number.
E8M15 pack_fixed(std::int32_t value, int scale) {
  if (value == 0) return kE8M15Zero;
  return pack(value < 0, static_cast<std::uint64_t>(std::abs(value)), kBias - kParabolaBits + scale,
              false);
}

}  // namespace

E8M15 lane_exp2(E8M15 x, const ArithmeticErrata& errata) {
  if (is_nan(x)) return kE8M15Nan;
  if (exponent(x) > kExp2TopExponent) return is_negative(x) ? kE8M15Zero : kE8M15Infinity;

  // The argument in fixed point, with 17 fraction bits.
  const std::uint32_t halves = significand(x) << 10 >> std::min(kExp2TopExponent - exponent(x), 26);
  auto fixed = static_cast<std::int32_t>((halves + 1) / 2);
  if (is_negative(x)) fixed = -fixed;
  // The register has 25 bits, one too few for magnitudes of 128 and more.
  if (errata.exp2_wraps) fixed = ((fixed + (1 << 24)) & ((1 << 25) - 1)) - (1 << 24);

  const auto point = static_cast<std::uint32_t>(fixed & 0x1FFFF);
  return pack_fixed(kParabolaOne + parabola(segment_tables().exp2, point, 0), fixed >> 17);
}

E8M15 lane_log2(E8M15 x) {
  if (is_zero(x)) return negated(kE8M15Infinity);
  if (is_nan(x) || is_negative(x)) return kE8M15Nan;
  if (is_infinite(x)) return x;
  const std::int32_t whole = (exponent(x) - kBias) * kParabolaOne;
  return pack_fixed(whole + parabola(segment_tables().log2, fraction_point(x), 0), 0);
}

E8M15 lane_inv(E8M15 x) {
  if (is_nan(x)) return kE8M15Nan;
  if (is_zero(x)) return with_sign(is_negative(x), kE8M15Infinity);
  if (is_infinite(x)) return with_sign(is_negative(x), kE8M15Zero);
  const std::int32_t value = parabola(segment_tables().inv, fraction_point(x), kParabolaOne);
  return with_sign(is_negative(x), pack_fixed(value, kBias - exponent(x)));
}

E8M15 lane_rsqrt(E8M15 x) {
  if (is_zero(x)) return kE8M15Infinity;
  if (is_nan(x) || is_negative(x)) return kE8M15Nan;
  if (is_infinite(x)) return kE8M15Zero;
  // An odd power of two has no exact root, so it goes into the table's second half.
  const int power = exponent(x) - kBias;
  const std::uint32_t point = static_cast<std::uint32_t>(power & 1) << 17 | fraction_point(x);
  return pack_fixed(parabola(segment_tables().rsqrt, point, kParabolaOne), -(power >> 1));
}

}  // namespace ktsim::numerics
