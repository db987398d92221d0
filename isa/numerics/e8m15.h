// E8M15, the vector lanes' format: its fields, its fused multiply-add, its order and conversions.
#pragma once

#include <cstdint>

#include "isa/numerics/errata.h"
#include "isa/numerics/formats.h"

namespace ktsim::numerics {

inline constexpr int kE8M15FractionBits = 15;
inline constexpr std::uint32_t kE8M15Sign = 0x80'0000;
inline constexpr E8M15 kE8M15Zero{0};
inline constexpr E8M15 kE8M15One{0x3F'8000};
inline constexpr E8M15 kE8M15Infinity{0x7F'8000};
/// The only NaN that a lane produces.
inline constexpr E8M15 kE8M15Nan{0x7F'C000};

constexpr bool is_negative(E8M15 x) { return (x.bits & kE8M15Sign) != 0; }
constexpr std::uint32_t magnitude(E8M15 x) { return x.bits % kE8M15Sign; }
constexpr int exponent(E8M15 x) { return static_cast<int>(magnitude(x) >> kE8M15FractionBits); }
constexpr std::uint32_t fraction(E8M15 x) { return x.bits % (1U << kE8M15FractionBits); }
constexpr std::uint32_t significand(E8M15 x) { return 1U << kE8M15FractionBits | fraction(x); }
/// There are no subnormals: the arithmetic ignores the fraction when the exponent is 0.
constexpr bool is_zero(E8M15 x) { return exponent(x) == 0; }
constexpr bool is_infinite(E8M15 x) { return magnitude(x) == kE8M15Infinity.bits; }
constexpr bool is_nan(E8M15 x) { return magnitude(x) > kE8M15Infinity.bits; }
constexpr E8M15 with_sign(bool negative, E8M15 x) {
  return {(negative ? kE8M15Sign : 0) | magnitude(x)};
}
constexpr E8M15 negated(E8M15 x) { return with_sign(!is_negative(x), x); }

/// Rounds a positive `value`, whose bit 0 would have the exponent field `base`. Overflow gives an
/// infinity and underflow a zero, both signed.
E8M15 pack(bool negative, std::uint64_t value, int base, bool sticky);

/// `a * b + c`, as the lanes compute it. It is not always the correctly rounded result.
E8M15 fused_multiply_add(E8M15 a, E8M15 b, E8M15 c, const ArithmeticErrata& errata);

/// Compares see the raw sign and magnitude, so they also order the integers in scalar registers.
bool is_less(E8M15 a, E8M15 b);
bool is_equal(E8M15 a, E8M15 b);

/// To nearest even. Subnormals are flushed, and a NaN becomes quiet.
E8M15 round_fp32(std::uint32_t fp32);
std::uint32_t to_fp32(E8M15 x);

}  // namespace ktsim::numerics
