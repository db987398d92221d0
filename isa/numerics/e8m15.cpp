// E8M15 arithmetic, step by step as a lane's pipeline does it.
#include "isa/numerics/e8m15.h"

#include <algorithm>
#include <optional>

#include "isa/numerics/rounding.h"

namespace ktsim::numerics {
namespace {

/// The adder's width. The addend starts in its top 16 bits, and the product lies in its low 32.
constexpr int kAdderBits = 48;

/// The result, if an operand is an infinity or a NaN.
std::optional<E8M15> special_result(E8M15 a, E8M15 b, E8M15 c) {
  if (is_nan(a) || is_nan(b) || is_nan(c)) return kE8M15Nan;
  if (is_infinite(a) || is_infinite(b)) {
    const bool negative = is_negative(a) != is_negative(b);
    if (is_zero(a) || is_zero(b)) return kE8M15Nan;
    if (is_infinite(c) && is_negative(c) != negative) return kE8M15Nan;
    return with_sign(negative, kE8M15Infinity);
  }
  if (is_infinite(c)) return c;
  return std::nullopt;
}

std::int32_t signed_magnitude(E8M15 x) {
  const auto size = static_cast<std::int32_t>(magnitude(x));
  return is_negative(x) ? -size : size;
}

}  // namespace

E8M15 pack(bool negative, std::uint64_t value, int base, bool sticky) {
  const Normalised rounded = normalise(value, kE8M15FractionBits + 1, sticky);
  const int field = rounded.position + base;
  if (field >= exponent(kE8M15Infinity)) return with_sign(negative, kE8M15Infinity);
  if (field <= 0) return with_sign(negative, kE8M15Zero);
  return with_sign(negative, {static_cast<std::uint32_t>(field) << kE8M15FractionBits |
                              fraction({rounded.significand})});
}

E8M15 fused_multiply_add(E8M15 a, E8M15 b, E8M15 c, const ArithmeticErrata& errata) {
  if (const auto special = special_result(a, b, c)) return *special;
  if (is_zero(a) || is_zero(b)) return is_zero(c) ? with_sign(is_negative(c), kE8M15Zero) : c;

  const bool negative = is_negative(a) != is_negative(b);
  const std::uint64_t product = std::uint64_t{significand(a)} * significand(b);
  const int base = exponent(a) + exponent(b) - 157;
  // A zero addend keeps its hidden one, which is shifted out and so counts as sticky.
  if (is_zero(c)) return pack(negative, product, base, errata.multiply_tie_rounds_away);

  const int distance = exponent(a) + exponent(b) - exponent(c) - 110;
  // The product lies wholly below the addend's last bit, and is dropped.
  if (distance < 0) return c;
  const int shift = std::min(distance, kAdderBits);
  const std::uint64_t unaligned = std::uint64_t{significand(c)} << 32;
  const std::uint64_t addend = unaligned >> shift;
  const bool sticky = addend << shift != unaligned;

  if (negative == is_negative(c)) return pack(negative, product + addend, base, sticky);
  if (product > addend) return pack(negative, product - addend, base, sticky);
  if (product < addend) return pack(!negative, addend - product, base, sticky);
  return kE8M15Zero;
}

bool is_less(E8M15 a, E8M15 b) {
  return !is_nan(a) && !is_nan(b) && signed_magnitude(a) < signed_magnitude(b);
}

bool is_equal(E8M15 a, E8M15 b) { return !is_nan(a) && signed_magnitude(a) == signed_magnitude(b); }

E8M15 round_fp32(std::uint32_t fp32) {
  const E8M15 top{fp32 >> 8};
  if (is_zero(top)) return with_sign(is_negative(top), kE8M15Zero);
  const bool nan = is_nan(top) || (is_infinite(top) && fp32 % 256 != 0);
  if (nan) return {top.bits | kE8M15Nan.bits};
  // A carry out of the fraction steps the exponent, at most to that of infinity.
  return {static_cast<std::uint32_t>(shift_right_rounded(fp32, 8))};
}

std::uint32_t to_fp32(E8M15 x) {
  return widen(is_zero(x) ? with_sign(is_negative(x), kE8M15Zero) : x).bits;
}

}  // namespace ktsim::numerics
