// Sums an MMA's products in doubles wherever that is exact. Compiled once for each target.
#include "isa/numerics/simd/highway_config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/simd/tuned_mma.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "isa/numerics/mma.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {
#if KTSIM_REAL_SIMD
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using DoubleTag = hn::CappedTag<double, kMmaColumns>;
using Doubles = hn::Vec<DoubleTag>;
using BitsTag = hn::RebindToUnsigned<DoubleTag>;
using Bits = hn::Vec<BitsTag>;
using WordTag = hn::Rebind<std::uint32_t, DoubleTag>;

constexpr int kWidth = hn::MaxLanes(DoubleTag());
constexpr int kFraction = kBinary64.fraction_bits;
constexpr int kMostPacked = 4;

/// A matrix of words as doubles: by row, element of the word, and column.
template <std::size_t kRows>
using Unpacked = double[kRows][kMostPacked][kMmaColumns];

HWY_INLINE Bits splat(std::uint64_t bits) { return hn::Set(BitsTag(), bits); }
HWY_INLINE Bits as_bits(Doubles values) { return hn::BitCast(BitsTag(), values); }
HWY_INLINE Doubles as_doubles(Bits bits) { return hn::BitCast(DoubleTag(), bits); }
HWY_INLINE Bits power_of_two(int exponent) {
  return splat(static_cast<std::uint64_t>(exponent + kBinary64.bias()) << kFraction);
}
HWY_INLINE Bits load_words(const std::uint32_t* words) {
  return hn::PromoteTo(BitsTag(), hn::LoadU(WordTag(), words));
}

/// A magnitude's value if it were normal, even with the least or the greatest exponent.
HWY_INLINE Doubles as_normal(FloatFormat format, Bits magnitude) {
  return as_doubles(hn::ShiftLeftSame(magnitude, kFraction - format.fraction_bits) +
                    power_of_two(-format.bias()));
}

HWY_INLINE Doubles widen(FloatFormat format, Bits codes) {
  const Doubles normal = as_normal(format, codes & splat(format.sign() - 1));
  // Taking the leading one away again leaves less only of a subnormal.
  const Doubles finite = hn::Min(normal, hn::MulSub(normal, hn::Set(DoubleTag(), 2),
                                                    as_doubles(power_of_two(1 - format.bias()))));
  const Doubles special = hn::IfThenElseZero(normal > as_normal(format, splat(format.largest())),
                                             as_doubles(splat(kBinary64.infinity())));
  const Bits sign = hn::ShiftLeftSame(codes, 63 - format.exponent_bits - format.fraction_bits);
  return hn::CopySignToAbs(hn::Or(finite, special), as_doubles(sign));
}

/// Adding a power of two whose last place is the format's leaves the rounded significand there.
HWY_INLINE Bits narrow(FloatFormat format, Doubles values) {
  const int shift = kFraction - format.fraction_bits;
  const Bits least = power_of_two(1 - format.bias());
  const Doubles magnitude = hn::Min(hn::Abs(values), as_doubles(power_of_two(format.bias() + 1)));
  const Bits binade = as_bits(hn::Max(magnitude, as_doubles(least))) & splat(kBinary64.infinity());
  const Bits anchor = binade + splat(static_cast<std::uint64_t>(shift) << kFraction);
  const Bits significand = as_bits(magnitude + as_doubles(anchor)) - anchor;
  const Bits sign =
      hn::ShiftRightSame(as_bits(values), 63 - format.exponent_bits - format.fraction_bits) &
      splat(format.sign());
  return hn::IfThenElse(hn::RebindMask(BitsTag(), hn::IsNaN(values)), splat(format.nan()),
                        (hn::ShiftRightSame(binade - least, shift) + significand) | sign);
}

/// Rounds to odd, after which a narrower format rounds as it would from the exact sum.
HWY_INLINE Doubles add_to_odd(Doubles a, Doubles b) {
  const Doubles sum = a + b;
  const Doubles part = sum - a;
  const Doubles error = (a - (sum - part)) + (b - part);
  const Bits truncated = as_bits(sum) - hn::ShiftRight<63>(as_bits(sum) ^ as_bits(error));
  return hn::IfThenElse(hn::Abs(error) > hn::Zero(DoubleTag()), as_doubles(truncated | splat(1)),
                        sum);
}

template <class Words, std::size_t kRows>
HWY_INLINE void unpack(FloatFormat format, const Words& words, Unpacked<kRows>& out) {
  for (std::size_t row = 0; row < kRows; ++row) {
    for (int column = 0; column < kMmaColumns; column += kWidth) {
      const Bits codes = load_words(&words[row][column]);
      for (int element = 0; element < packed_in_word(format); ++element) {
        hn::Store(widen(format, hn::ShiftRightSame(codes, shift_in_word(format, element))),
                  DoubleTag(), &out[row][element][column]);
      }
    }
  }
}

/// The bits that a fixed-point number would need to hold every one of the elements.
template <class Words>
HWY_INLINE int span_of(FloatFormat format, const Words& words) {
  std::uint32_t least = UINT32_MAX;
  std::uint32_t most = 0;
  for (int element = 0; element < packed_in_word(format); ++element) {
    const int shift = shift_in_word(format, element);
    for (const auto& row : words) {
      for (const std::uint32_t word : row) {
        const auto magnitude = static_cast<std::uint32_t>(format.magnitude(word >> shift));
        least = std::min(least, magnitude - 1);  // Zeros wrap, and so do not count.
        most = std::max(most, magnitude);
      }
    }
  }
  const auto binade = [&](std::uint32_t code) {
    return static_cast<int>(code >> format.fraction_bits);
  };
  return binade(most) - binade(least + 1) + 1 + format.fraction_bits;
}

/// `a_at(row, word, element)` gives an element of A as a double.
template <class ElementOfA>
HWY_INLINE void multiply(const MmaForm form, const ElementOfA& a_at, const MmaFactors& factors,
                         MmaSums& sums) {
  HWY_ALIGN Unpacked<kMmaWords> b;
  unpack(form.b, factors.b, b);
  // Eight sums at a time hide the latency of the multiply-add. Whole rows share each load of A.
  constexpr int kSums = 8;
  constexpr int kVectors = kMmaColumns / kWidth;
  const int words = std::min(form.words, form.words_per_rounding);
  for (int first = 0; first < form.words; first += words) {
    for (int top = 0; top < kMmaRows; top += kSums / kVectors) {
      Doubles dots[kSums];
      for (Doubles& dot : dots) dot = hn::Set(DoubleTag(), -0.0);
      for (int word = first; word < first + words; ++word) {
        for (int element = 0; element < packed_in_word(form.a); ++element) {
          for (int n = 0; n < kSums; ++n) {
            const int left = n % kVectors * kWidth;
            dots[n] = hn::MulAdd(hn::Set(DoubleTag(), a_at(top + n / kVectors, word, element)),
                                 hn::Load(DoubleTag(), &b[word][element][left]), dots[n]);
          }
        }
      }
#pragma GCC unroll 8
      for (int n = 0; n < kSums; ++n) {
        const int left = n % kVectors * kWidth;
        std::uint32_t* const at = &sums[top + n / kVectors][left];
        const Doubles addend = widen(form.c, load_words(at));
        // Products of e4m3 and an f16 all lie between 2^-24 and 2^23.
        const bool is_exact = form.a == kFloatE4m3 && form.b == kFloatE4m3 && form.c == kBinary16;
        const Doubles sum = is_exact ? dots[n] + addend : add_to_odd(dots[n], addend);
        hn::StoreU(hn::TruncateTo(WordTag(), narrow(form.d, sum)), WordTag(), at);
      }
    }
  }
}

HWY_INLINE void multiply_unpacked(const MmaForm form, const MmaFactors& factors, MmaSums& sums) {
  HWY_ALIGN Unpacked<kMmaRows> a;
  unpack(form.a, factors.a, a);
  multiply(
      form, [&](int row, int word, int element) { return a[row][element][word]; }, factors, sums);
}

/// With narrow vectors, looking an e4m3 up where it is used is quicker than unpacking it.
HWY_INLINE void multiply_by_table(const MmaForm form, const MmaFactors& factors, MmaSums& sums) {
  static const auto values = [] {
    std::array<double, 256> all{};
    for (std::size_t code = 0; code < all.size(); ++code)
      all[code] = to_double(decode(kFloatE4m3, code));
    return all;
  }();
  const auto a_at = [&](int row, int word, int element) {
    return values[reinterpret_cast<const std::uint8_t*>(&factors.a[row][word])[element]];
  };
  multiply(form, a_at, factors, sums);
}

}  // namespace

void mma_in_doubles(const MmaForm& form, const MmaFactors& factors, MmaSums& sums) {
  // The commonest form has a copy with its constants folded in.
  if (form.a == kFloatE4m3 && form.b == kFloatE4m3 && form.c == kBinary16 && form.d == kBinary16) {
    const MmaForm known{kFloatE4m3, kFloatE4m3, kBinary16,
                        kBinary16,  form.words, form.words_per_rounding};
    return kWidth < kMmaColumns ? multiply_by_table(known, factors, sums)
                                : multiply_unpacked(known, factors, sums);
  }
  const int carries = std::countr_zero(static_cast<unsigned>(form.words * packed_in_word(form.a)));
  if (span_of(form.a, factors.a) + span_of(form.b, factors.b) + carries > kFraction + 1)
    return plain_mma(form, factors, sums);
  multiply_unpacked(form, factors, sums);
}

Mma make_mma() { return mma_in_doubles; }
#else
Mma make_mma() { return plain_mma; }
#endif
}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ktsim::numerics {

HWY_EXPORT(make_mma);

Mma best_mma() { return HWY_DYNAMIC_DISPATCH(make_mma)(); }

}  // namespace ktsim::numerics
#endif
