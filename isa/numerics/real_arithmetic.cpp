// Each operation works on significands of up to 128 bits, and notes in the lowest what it drops.
#include "isa/numerics/real_arithmetic.h"

#include <utility>

namespace ktsim::numerics {
namespace {

constexpr Real kNan{.kind = Real::Kind::kNan};
constexpr Real infinity(bool negative) { return {negative, 0, 0, Real::Kind::kInfinite}; }

/// It leaves room for a carry above, and for 20 zeros below the product of two f64s.
constexpr int kWorkingLength = 126;

Real lengthened(const Real& value, int length) {
  const int shift = length - value.length();
  return {value.negative, value.significand << shift, value.exponent - shift};
}

}  // namespace

Real sum(Real a, Real b, Rounding mode) {
  if (a.is_nan() || b.is_nan()) return kNan;
  if (a.is_infinite()) return b.is_infinite() && a.negative != b.negative ? kNan : a;
  if (b.is_infinite() || (a.is_zero() && !b.is_zero())) return b;
  const Real cancelled{mode == Rounding::kDown};
  if (b.is_zero()) return a.is_zero() && a.negative != b.negative ? cancelled : a;

  a = lengthened(a, kWorkingLength);
  b = lengthened(b, kWorkingLength);
  if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
  const int distance = std::min(a.exponent - b.exponent, kWorkingLength);
  __uint128_t lesser = b.significand >> distance;
  if (lesser << distance != b.significand) lesser |= 1;
  a.significand = a.negative == b.negative ? a.significand + lesser : a.significand - lesser;
  return a.is_zero() ? cancelled : a;
}

Real product(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return kNan;
  if (a.is_infinite() || b.is_infinite())
    return a.is_zero() || b.is_zero() ? kNan : infinity(negative);
  return {negative, a.significand * b.significand, a.exponent + b.exponent};
}

Real quotient(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return kNan;
  if (a.is_infinite()) return b.is_infinite() ? kNan : infinity(negative);
  if (b.is_zero()) return a.is_zero() ? kNan : infinity(negative);
  if (b.is_infinite()) return {negative};
  const Real dividend = lengthened(a, kWorkingLength);
  const __uint128_t whole = dividend.significand / b.significand;
  return {negative, whole | (whole * b.significand != dividend.significand ? 1 : 0),
          dividend.exponent - b.exponent};
}

Real square_root(const Real& a) {
  if (a.is_nan() || a.is_zero()) return a;
  if (a.negative) return kNan;
  if (a.is_infinite()) return a;
  // The exponent must be even.
  const Real square = lengthened(a, kWorkingLength - ((a.exponent + a.length()) & 1));
  std::uint64_t root = 0;
  for (int bit = kWorkingLength / 2 - 1; bit >= 0; --bit) {
    const std::uint64_t trial = root | std::uint64_t{1} << bit;
    if (__uint128_t{trial} * trial <= square.significand) root = trial;
  }
  return {false, root | (__uint128_t{root} * root != square.significand ? 1 : 0),
          square.exponent / 2};
}

}  // namespace ktsim::numerics
