// MXFP7, a block of 32 seven-bit integers under one scale: its quantiser and its dot product.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/numerics/formats.h"

namespace ktsim::numerics {

/// A scale byte `{E, M}` is worth `2^(E - kScaleBias) * (8 + M) / 8`.
inline constexpr int kScaleBias = 20;
/// The anchor that cancels both operands' biases, so that a GEMM gives the true product.
inline constexpr int kUnitAnchor = 2 * kScaleBias;
/// The scale of a block of zeros. It is 1, well above the scales of ordinary data.
inline constexpr std::uint8_t kZeroBlockScale = kScaleBias << 3;
/// The quantiser is symmetric. Only operands that were quantised beforehand can hold -64.
inline constexpr int kLargestQuantum = 63;

constexpr int scale_exponent(std::uint8_t scale) { return scale >> 3; }
constexpr int scale_eighths(std::uint8_t scale) { return 8 + (scale & 7); }

/// `2^15 / eighths` to nearest, except that the hardware's value for 13 is one lower.
constexpr int scale_reciprocal(int eighths) {
  const int nearest = ((1 << 16) / eighths + 1) / 2;
  return eighths == 13 ? nearest - 1 : nearest;
}

/// The smallest scale at which `peak`, the block's largest magnitude, is at most 63 steps.
std::uint8_t choose_scale(Fp16 peak);
/// Infinities and NaNs count as ordinary numbers with the largest exponent.
int quantise_element(Fp16 value, std::uint8_t scale);
Entry quantise_entry(std::span<const std::byte, kFp16EntryBytes> fp16);

/// The exact product of two blocks, worth `value * 2^exponent`.
struct BlockProduct {
  std::int32_t value = 0;
  int exponent = 0;

  friend constexpr bool operator==(BlockProduct, BlockProduct) = default;
};

/// Lane `i` of `a` against lane `j` of `b`, at `4i + j`.
std::array<BlockProduct, kLanes> multiply_entries(const Entry& a, const Entry& b, int anchor);

}  // namespace ktsim::numerics
