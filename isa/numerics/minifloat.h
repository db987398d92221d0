// Binary floating-point formats from 8 to 64 bits, and the one routine that rounds into them. It is
// integer code, so the host's rounding mode plays no part.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ktsim::numerics {

enum class Rounding : std::uint8_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

struct FloatFormat {
  int exponent_bits = 0;
  int fraction_bits = 0;
  /// Without it the top exponent holds numbers too, and only all ones is a NaN.
  bool has_infinity = true;

  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// The smallest subnormal is 2 to this power.
  [[nodiscard]] constexpr int least_exponent() const { return 1 - bias() - fraction_bits; }

  // Bit patterns.
  [[nodiscard]] constexpr std::uint64_t least_normal() const {
    return std::uint64_t{1} << fraction_bits;
  }
  [[nodiscard]] constexpr std::uint64_t sign() const { return least_normal() << exponent_bits; }
  [[nodiscard]] constexpr std::uint64_t one() const { return least_normal() * bias(); }
  [[nodiscard]] constexpr std::uint64_t nan() const { return sign() - 1; }
  /// The NaN, in a format that has no infinity.
  [[nodiscard]] constexpr std::uint64_t infinity() const {
    return has_infinity ? sign() - least_normal() : nan();
  }
  [[nodiscard]] constexpr std::uint64_t largest() const { return infinity() - 1; }

  // Bits above the sign are ignored, here and in `decode`.
  [[nodiscard]] constexpr std::uint64_t magnitude(std::uint64_t bits) const {
    return bits & (sign() - 1);
  }
  [[nodiscard]] constexpr bool is_nan(std::uint64_t bits) const {
    return magnitude(bits) > (has_infinity ? infinity() : largest());
  }
  /// A subnormal becomes the zero of its sign.
  [[nodiscard]] constexpr std::uint64_t flush(std::uint64_t bits) const {
    return magnitude(bits) < least_normal() ? bits & sign() : bits;
  }
  friend constexpr bool operator==(FloatFormat, FloatFormat) = default;
};

inline constexpr FloatFormat kBinary16{5, 10};
inline constexpr FloatFormat kBinary32{8, 23};
inline constexpr FloatFormat kBinary64{11, 52};
inline constexpr FloatFormat kBfloat16{8, 7};
/// 19 bits, which a register keeps `kTensorFloatPadding` bits up, where an f32's would be.
inline constexpr FloatFormat kTensorFloat{8, 10};
inline constexpr int kTensorFloatPadding = 13;
inline constexpr FloatFormat kFloatE4m3{4, 3, false};
inline constexpr FloatFormat kFloatE5m2{5, 2};

/// `significand * 2^exponent` with a sign, before any rounding. An inexact value sets the lowest
/// bit of a significand that is at least two bits longer than the format's.
struct Real {
  enum class Kind : std::uint8_t { kFinite, kInfinite, kNan };

  bool negative = false;
  __uint128_t significand = 0;  ///< Below 2^127.
  int exponent = 0;
  Kind kind = Kind::kFinite;

  [[nodiscard]] constexpr bool is_nan() const { return kind == Kind::kNan; }
  [[nodiscard]] constexpr bool is_infinite() const { return kind == Kind::kInfinite; }
  [[nodiscard]] constexpr bool is_zero() const { return kind == Kind::kFinite && significand == 0; }
  /// Of the significand, in bits.
  [[nodiscard]] constexpr int length() const {
    const auto high = static_cast<std::uint64_t>(significand >> 64);
    return high != 0 ? 128 - std::countl_zero(high)
                     : 64 - std::countl_zero(static_cast<std::uint64_t>(significand));
  }
};

constexpr Real decode(FloatFormat format, std::uint64_t bits) {
  const bool negative = (bits & format.sign()) != 0;
  const std::uint64_t magnitude = format.magnitude(bits);
  if (magnitude > format.largest())
    return {negative, 0, 0, format.is_nan(bits) ? Real::Kind::kNan : Real::Kind::kInfinite};
  const std::uint64_t binade = std::max<std::uint64_t>(magnitude >> format.fraction_bits, 1) - 1;
  return {negative, magnitude - (binade << format.fraction_bits),
          format.least_exponent() + static_cast<int>(binade)};
}

/// A finite value's magnitude as a whole number of `2^unit`, which must be below 2^127.
constexpr __uint128_t round_to_units(const Real& value, int unit, Rounding mode) {
  if (value.significand == 0) return 0;
  const int shift = unit - value.exponent;
  if (shift <= 0) return value.significand << -shift;
  const __uint128_t half = __uint128_t{1} << (std::min(shift, 128) - 1);
  const __uint128_t kept = shift < 128 ? value.significand >> shift : 0;
  const __uint128_t rest = value.significand & (half - 1 + half);
  switch (mode) {
    case Rounding::kNearestEven: return kept + (rest + kept % 2 > half ? 1 : 0);
    case Rounding::kNearestAway: return kept + (rest >= half ? 1 : 0);
    case Rounding::kDown: return kept + (rest != 0 && value.negative ? 1 : 0);
    case Rounding::kUp: return kept + (rest != 0 && !value.negative ? 1 : 0);
    case Rounding::kTowardZero: break;
  }
  return kept;
}

/// Every NaN becomes `format.nan()`. With `saturates`, the largest number stands for infinity.
constexpr std::uint64_t round_to(FloatFormat format, const Real& value,
                                 Rounding mode = Rounding::kNearestEven, bool saturates = false) {
  if (value.is_nan()) return format.nan();
  const std::uint64_t sign = value.negative ? format.sign() : 0;
  if (value.is_zero()) return sign;
  if (!value.is_infinite()) {
    const int unit = std::max(value.exponent + value.length() - 1 - format.fraction_bits,
                              format.least_exponent());
    // The leading one, and any carry out of it, add themselves to the exponent's field.
    const __uint128_t magnitude =
        static_cast<__uint128_t>(unit - format.least_exponent()) * format.least_normal() +
        round_to_units(value, unit, mode);
    if (magnitude <= format.largest()) return sign | static_cast<std::uint64_t>(magnitude);
    saturates = saturates || mode == Rounding::kTowardZero ||
                mode == (value.negative ? Rounding::kUp : Rounding::kDown);
  }
  return sign | (saturates ? format.largest() : format.infinity());
}

constexpr Real to_real(double value) {
  return decode(kBinary64, std::bit_cast<std::uint64_t>(value));
}
/// Exact for a value of any format.
constexpr double to_double(const Real& value) {
  return std::bit_cast<double>(round_to(kBinary64, value));
}

}  // namespace ktsim::numerics
