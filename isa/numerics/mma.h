// A GPU's multiply-accumulate of small matrices, with exact products and sums and one rounding.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/numerics/minifloat.h"

namespace ktsim::numerics {

/// `addend + a[0] * b[0] + ...` for up to 32 products, rounded once to nearest even. The factors
/// are of formats no wider than `kTensorFloat`, and the addend of one no wider than `kBinary32`.
/// Infinities, NaNs and the sign of zero follow IEEE 754.
std::uint32_t exact_dot(FloatFormat result, const Real& addend, std::span<const Real> a,
                        std::span<const Real> b);

inline constexpr int kMmaRows = 16;
inline constexpr int kMmaColumns = 8;
inline constexpr int kMmaWords = 8;

/// Each word holds one, two or four neighbours along k, the first in its low bits.
struct MmaFactors {
  std::array<std::array<std::uint32_t, kMmaWords>, kMmaRows> a;
  std::array<std::array<std::uint32_t, kMmaColumns>, kMmaWords> b;
};
/// C, which becomes D. One element to a word, whose bits above the format are ignored.
using MmaSums = std::array<std::array<std::uint32_t, kMmaColumns>, kMmaRows>;

struct MmaForm {
  FloatFormat a;  ///< 8 or 16 bits wide, or `kTensorFloat`.
  FloatFormat b;  ///< As wide as `a`.
  FloatFormat c;  ///< This and `d` are `kBinary16` or `kBinary32`.
  FloatFormat d;
  int words = kMmaWords;               ///< Along k: 4 or 8. The rest should be zeros.
  int words_per_rounding = kMmaWords;  ///< Fewer than `words` only if `c` and `d` are the same.
};

/// How many elements of a factor a word holds.
constexpr int packed_in_word(FloatFormat format) {
  return 32 / (1 + format.exponent_bits + format.fraction_bits);
}
/// The lowest bit of one of them.
constexpr int shift_in_word(FloatFormat format, int element) {
  return format == kTensorFloat ? kTensorFloatPadding : element * 32 / packed_in_word(format);
}

using Mma = void (*)(const MmaForm&, const MmaFactors&, MmaSums&);

/// The definition, by `exact_dot`.
void plain_mma(const MmaForm& form, const MmaFactors& factors, MmaSums& sums);
/// The quickest that this processor can run. All give the same bits.
Mma best_mma();

struct IntegerMmaForm {
  int bits = 8;  ///< Of a factor's element: 8, 4 or 1.
  bool a_is_signed = false;
  bool b_is_signed = false;
  bool saturates = false;  ///< Otherwise the sum wraps.
  bool takes_xor = false;  ///< In place of the product.
  int words = kMmaWords;
};

/// Into signed 32-bit sums.
void integer_mma(const IntegerMmaForm& form, const MmaFactors& factors, MmaSums& sums);

}  // namespace ktsim::numerics
