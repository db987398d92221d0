// A cluster's 22-bit accumulator: its two roundings, and its conversion to fp16.
#pragma once

#include <cstdint>

#include "isa/numerics/formats.h"
#include "isa/numerics/mxfp7.h"

namespace ktsim::numerics {

/// `{sign, e[6:0], f[13:0]}`, worth `(1 + f / 2^14) * 2^(e - 63)`. It is zero when `e` is.
struct Accumulator {
  static constexpr int kBits = 22;
  static constexpr int kFractionBits = 14;
  static constexpr int kBias = 63;
  static constexpr int kTopExponent = 127;

  std::uint32_t bits = 0;

  [[nodiscard]] constexpr bool negative() const { return (bits >> (kBits - 1) & 1) != 0; }
  [[nodiscard]] constexpr std::uint32_t magnitude() const { return bits % (1U << (kBits - 1)); }
  [[nodiscard]] constexpr int exponent() const {
    return static_cast<int>(magnitude() >> kFractionBits);
  }
  [[nodiscard]] constexpr std::uint32_t fraction() const { return bits % (1U << kFractionBits); }
  [[nodiscard]] constexpr std::uint32_t significand() const {
    return 1U << kFractionBits | fraction();
  }
  friend constexpr bool operator==(Accumulator, Accumulator) = default;
};

/// Exact. Every encoding of zero gives +0, as it does on its way through the adder.
float to_float(Accumulator value);
/// The inverse of `to_float`.
Accumulator to_accumulator(float value);

/// True if no operands, paired or not, can put a term's exponent outside 1 to 127.
constexpr bool anchor_is_safe(int anchor) { return anchor >= 17 && anchor <= 56; }
/// True if the term's exponent is outside 1 to 127, so that `round_term` wraps it.
bool term_wraps(BlockProduct product);

/// The first rounding, of a product to 15 bits.
Accumulator round_term(BlockProduct product);
/// The second rounding. Bits lost in alignment never borrow, so a difference can be 1 ulp large.
Accumulator add_accumulators(Accumulator a, Accumulator b);
/// Flushes what would be subnormal, and saturates at 65504.
Fp16 drain_to_fp16(Accumulator value);

}  // namespace ktsim::numerics
