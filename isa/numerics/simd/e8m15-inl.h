// E8M15 arithmetic and conversions, on lanes held as fp32 bits.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_E8M15_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_E8M15_INL_H
#undef KTSIM_SIMD_E8M15_INL_H
#else
#define KTSIM_SIMD_E8M15_INL_H
#endif

#include <cstdint>

#include "isa/numerics/simd/vectors-inl.h"

#if KTSIM_REAL_SIMD
HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

inline constexpr std::int32_t kFp32One = 127 << kFp32FractionBits;

HWY_INLINE Mask is_zero(Ints x) { return magnitude_of(x) < splat(1 << kFp32FractionBits); }
HWY_INLINE Mask is_finite(Ints x) { return magnitude_of(x) < splat(kFp32Infinity); }
HWY_INLINE Mask is_nan(Ints x) { return magnitude_of(x) > splat(kFp32Infinity); }
HWY_INLINE Ints negated(Ints x) { return x ^ splat(kFp32Sign); }
HWY_INLINE Ints flushed(Ints x) { return hn::IfThenElse(is_zero(x), sign_of(x), x); }
HWY_INLINE Ints nan_where(Mask nan, Ints x) { return hn::IfThenElse(nan, splat(kFp32QuietNan), x); }

/// What is left of a value after `x * 1 + 0`.
HWY_INLINE Ints passed(Ints x) { return nan_where(is_nan(x), hn::IfThenZeroElse(is_zero(x), x)); }

HWY_INLINE Ints signed_magnitude(Ints x) {
  return hn::IfThenElse(x < splat(0), hn::Neg(magnitude_of(x)), x);
}
HWY_INLINE Mask is_less(Ints a, Ints b) {
  return hn::AndNot(hn::Or(is_nan(a), is_nan(b)), signed_magnitude(a) < signed_magnitude(b));
}
HWY_INLINE Mask is_equal(Ints a, Ints b) {
  return hn::AndNot(is_nan(a), signed_magnitude(a) == signed_magnitude(b));
}

using HalfTag = hn::Half<IntTag>;
using HalfInts = hn::Vec<HalfTag>;

/// `a * b + c` to 16 bits, a tie going up where `sticky` is 1. The hardware's adder has 48 bits,
/// so a double holds its sum exactly.
HWY_INLINE HalfInts rounded_sum(HalfInts a, HalfInts b, HalfInts c, HalfInts sticky) {
  constexpr int kDropped = 53 - 16;
  const hn::RebindToFloat<HalfTag> floats;
  const hn::Rebind<double, HalfTag> doubles;
  const hn::Rebind<std::uint64_t, HalfTag> longs;
  const auto sum = hn::BitCast(longs, hn::MulAdd(hn::PromoteTo(doubles, hn::BitCast(floats, a)),
                                                 hn::PromoteTo(doubles, hn::BitCast(floats, b)),
                                                 hn::PromoteTo(doubles, hn::BitCast(floats, c))));
  const auto tie_goes_up =
      (hn::ShiftRight<kDropped>(sum) & hn::Set(longs, 1)) |
      hn::PromoteTo(longs, hn::BitCast(hn::RebindToUnsigned<HalfTag>(), sticky));
  const auto rounded = (sum + hn::Set(longs, (1ULL << (kDropped - 1)) - 1) + tie_goes_up) &
                       hn::Set(longs, ~0ULL << kDropped);
  return hn::BitCast(HalfTag(), hn::DemoteTo(floats, hn::BitCast(doubles, rounded)));
}

HWY_INLINE Ints rounded_sum(Ints a, Ints b, Ints c, Ints sticky) {
  const HalfTag half;
  const HalfInts lower = rounded_sum(hn::LowerHalf(half, a), hn::LowerHalf(half, b),
                                     hn::LowerHalf(half, c), hn::LowerHalf(half, sticky));
  const HalfInts upper = rounded_sum(hn::UpperHalf(half, a), hn::UpperHalf(half, b),
                                     hn::UpperHalf(half, c), hn::UpperHalf(half, sticky));
  return hn::Combine(IntTag(), upper, lower);
}

/// The same for a result that is known as the float nearest to it, and the rest.
HWY_INLINE Ints rounded_pair(Floats nearest, Floats rest, Ints sticky) {
  // Cut towards zero, with a last bit that is set if anything was lost, it rounds as the whole
  // does.
  const Ints bits = as_ints(nearest);
  const Ints odd =
      hn::IfThenElse(hn::RebindMask(IntTag(), hn::Abs(rest) > hn::Zero(FloatTag())),
                     (bits + hn::BroadcastSignBit(bits ^ as_ints(rest))) | splat(1), bits);
  return (odd + splat(0x7F) + ((hn::ShiftRight<8>(odd) & splat(1)) | sticky)) & splat(-256);
}

/// `zero_is_sticky` is 1 with the `multiply-tie-rounds-away` erratum, and 0 without.
HWY_INLINE Ints fused_multiply_add(Ints a, Ints b, Ints c, Ints zero_is_sticky) {
  a = flushed(a);
  b = flushed(b);
  c = flushed(c);
  const Ints distance = exponent_of(a) + exponent_of(b) - exponent_of(c) - splat(110);

  // Alignment starts to cost the addend bits at a distance of 33, and takes them all at 48.
  const Ints lost = hn::IfThenElseZero(is_finite(c), hn::Max(distance - splat(32), splat(0)));
  const Ints addend =
      hn::IfThenZeroElse(lost > splat(15), c & (splat(-256) << hn::Min(lost, splat(15))));
  const Ints sticky =
      hn::IfThenElse(is_zero(c), zero_is_sticky, hn::IfThenZeroElse(addend == c, splat(1)));

  const Ints sum = flushed(rounded_sum(a, b, addend, sticky));

  const Mask no_product =
      hn::Or(hn::Or(is_zero(a), is_zero(b)), hn::AndNot(is_zero(c), distance < splat(0)));
  const Ints result =
      hn::IfThenElse(hn::And(no_product, hn::And(is_finite(a), is_finite(b))), c, sum);
  return nan_where(is_nan(result), result);
}

/// `fused_multiply_add` with a `b` of 1, in floats.
HWY_INLINE Ints lane_sum(Ints a, Ints c) {
  a = flushed(a);
  c = flushed(c);
  // Only 16 or 17 octaves below `a` can an addend both lose bits and move the result.
  if (HWY_UNLIKELY(
          !hn::AllFalse(IntTag(), ((exponent_of(a) - exponent_of(c)) | splat(1)) == splat(17))))
    return fused_multiply_add(a, splat(kFp32One), c, splat(0));
  const Floats sum = as_floats(a) + as_floats(c);
  const Floats of_c = sum - as_floats(a);
  const Floats rest = (as_floats(a) - (sum - of_c)) + (as_floats(c) - of_c);
  const Ints result = hn::IfThenElse(is_zero(a), c, flushed(rounded_pair(sum, rest, splat(0))));
  return nan_where(is_nan(result), result);
}

/// The same with a `c` of 0.
HWY_INLINE Ints lane_product(Ints a, Ints b, Ints zero_is_sticky) {
#if HWY_NATIVE_FMA
  const Floats left = as_floats(flushed(a));
  const Floats right = as_floats(flushed(b));
  const Floats product = left * right;
  const Ints size = magnitude_of(as_ints(product));
  // The rest of a product this small may be no float.
  if (HWY_LIKELY(hn::AllFalse(IntTag(),
                              hn::And(size > splat(0), size < splat(32 << kFp32FractionBits))))) {
    const Ints rounded = rounded_pair(product, hn::MulSub(left, right, product), zero_is_sticky);
    return nan_where(size > splat(kFp32Infinity),
                     hn::IfThenZeroElse(hn::Or(is_zero(a), is_zero(b)), rounded));
  }
#endif
  return fused_multiply_add(a, b, splat(0), zero_is_sticky);
}

HWY_INLINE Ints round_fp32(Ints fp32) {
  const Ints quiet = (fp32 | splat(kFp32QuietNan)) & splat(-256);
  return hn::IfThenElse(is_nan(fp32), quiet, round_off<8>(flushed(fp32)));
}

HWY_INLINE Ints widen_fp16(Ints fp16) {
  const Ints size = fp16 & splat(0x7FFF);
  const Ints moved = hn::ShiftLeft<13>(size);
  const Ints subnormal = as_ints(hn::ConvertTo(FloatTag(), size) * hn::Set(FloatTag(), 0x1p-24F));
  const Ints finite = hn::IfThenElse(size < splat(0x400), subnormal,
                                     moved + splat(kFp16Rebias << kFp32FractionBits));
  return sign_of(hn::ShiftLeft<16>(fp16)) |
         hn::IfThenElse(size < splat(kFp16Infinity), finite, moved | splat(kFp32Infinity));
}

struct NarrowedLanes {
  Ints fp16;
  Mask saturated;
};

HWY_INLINE NarrowedLanes narrow_to_fp16(Ints x) {
  // Rebiasing stops at the smallest normal exponent. Below it the shift grows instead.
  const Ints rebias = hn::Min(exponent_of(x) - splat(1), splat(kFp16Rebias));
  const Ints value = magnitude_of(x) - hn::ShiftLeft<kFp32FractionBits>(rebias);
  const Ints shift = hn::Min(splat(kFp16Rebias + 13) - rebias, splat(26));
  const Ints below_half = hn::ShiftRight<1>(splat(1) << shift) - splat(1);
  const Ints rounded = (value + below_half + ((value >> shift) & splat(1))) >> shift;

  const Ints nan = (hn::ShiftRight<13>(x) & splat(0x1FF)) | splat(0x7E00);
  const Ints size = hn::IfThenElse(is_finite(x), hn::Min(rounded, splat(kFp16Largest)),
                                   hn::IfThenElse(is_nan(x), nan, splat(kFp16Infinity)));
  return {fp16_sign_of(x) | size, hn::And(is_finite(x), rounded > splat(kFp16Largest))};
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
