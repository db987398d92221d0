// The plain forms, which sum in a fixed-point number that is wide enough for any product.
#include "isa/numerics/mma.h"

#include "isa/numerics/real_arithmetic.h"

namespace ktsim::numerics {
namespace {

class ExactSum {
 public:
  /// The significand has at most 24 bits.
  void add(const Real& term) {
    has_nan_ = has_nan_ || term.is_nan();
    all_negative_ = all_negative_ && term.negative;
    if (term.is_infinite()) has_infinity_[term.negative ? 1 : 0] = true;
    const int position = term.exponent - kUnit;
    const auto value = static_cast<std::int64_t>(term.significand) << position % kDigitBits;
    digits_[position / kDigitBits] += term.negative ? -value : value;
  }

  Real total() {
    if (has_nan_ || (has_infinity_[0] && has_infinity_[1])) return {false, 0, 0, Real::Kind::kNan};
    if (has_infinity_[0] || has_infinity_[1])
      return {has_infinity_[1], 0, 0, Real::Kind::kInfinite};
    carry();
    const bool negative = digits_.back() < 0;
    if (negative) {
      for (std::int64_t& digit : digits_) digit = -digit;
      carry();
    }
    // The first two digits that are not zero are enough to round by. The rest is one sticky bit.
    Real sum{negative || all_negative_};
    for (int index = kDigits - 1; index >= 0; --index) {
      if (sum.significand >> kDigitBits == 0) {
        sum.significand =
            sum.significand << kDigitBits | static_cast<std::uint32_t>(digits_[index]);
        sum.exponent = kUnit + index * kDigitBits;
      } else if (digits_[index] != 0) {
        sum.significand |= 1;
      }
    }
    return sum;
  }

 private:
  static constexpr int kUnit = 2 * kTensorFloat.least_exponent();
  static constexpr int kDigitBits = 32;
  /// Thirty-two products are below 2^261.
  static constexpr int kDigits = (261 - kUnit) / kDigitBits + 1;

  void carry() {
    for (int index = 0; index + 1 < kDigits; ++index) {
      digits_[index + 1] += digits_[index] >> kDigitBits;
      digits_[index] &= UINT32_MAX;
    }
  }

  std::array<std::int64_t, kDigits> digits_{};
  std::array<bool, 2> has_infinity_{};  ///< By sign.
  bool has_nan_ = false;
  bool all_negative_ = true;  ///< Only then is a sum of zero -0.
};

}  // namespace

std::uint32_t exact_dot(FloatFormat result, const Real& addend, std::span<const Real> a,
                        std::span<const Real> b) {
  ExactSum sum;
  sum.add(addend);
  for (std::size_t k = 0; k < a.size(); ++k) sum.add(product(a[k], b[k]));
  return static_cast<std::uint32_t>(round_to(result, sum.total()));
}

void plain_mma(const MmaForm& form, const MmaFactors& factors, MmaSums& sums) {
  using Line = std::array<Real, 4 * std::size_t{kMmaWords}>;
  const int packed = packed_in_word(form.a);
  std::array<Line, kMmaRows> rows;
  std::array<Line, kMmaColumns> columns;
  for (int k = 0; k < form.words * packed; ++k) {
    const int shift = shift_in_word(form.a, k % packed);
    for (int row = 0; row < kMmaRows; ++row)
      rows[row][k] = decode(form.a, factors.a[row][k / packed] >> shift);
    for (int column = 0; column < kMmaColumns; ++column)
      columns[column][k] = decode(form.b, factors.b[k / packed][column] >> shift);
  }
  const int count = std::min(form.words, form.words_per_rounding) * packed;
  for (int first = 0; first < form.words * packed; first += count) {
    for (int row = 0; row < kMmaRows; ++row) {
      for (int column = 0; column < kMmaColumns; ++column) {
        std::uint32_t& sum = sums[row][column];
        sum = exact_dot(form.d, decode(form.c, sum), std::span(rows[row]).subspan(first, count),
                        std::span(columns[column]).subspan(first, count));
      }
    }
  }
}

void integer_mma(const IntegerMmaForm& form, const MmaFactors& factors, MmaSums& sums) {
  const auto element_of = [bits = form.bits](std::uint32_t word, int shift, bool is_signed) {
    const int sign = is_signed ? 1 << (bits - 1) : 0;
    return (static_cast<int>(word >> shift & ((1U << bits) - 1)) ^ sign) - sign;
  };
  for (int row = 0; row < kMmaRows; ++row) {
    std::array<std::int32_t, kMmaColumns> dots{};
    for (int word = 0; word < form.words; ++word) {
      for (int shift = 0; shift < 32; shift += form.bits) {
        const int a = element_of(factors.a[row][word], shift, form.a_is_signed);
        for (int column = 0; column < kMmaColumns; ++column) {
          const int b = element_of(factors.b[word][column], shift, form.b_is_signed);
          dots[column] += form.takes_xor ? a ^ b : a * b;
        }
      }
    }
    for (int column = 0; column < kMmaColumns; ++column) {
      const auto sum = std::int64_t{dots[column]} + static_cast<std::int32_t>(sums[row][column]);
      sums[row][column] = static_cast<std::uint32_t>(
          form.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  }
}

}  // namespace ktsim::numerics
