// The accumulator's add and drain, on accumulators held as floats.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_ACCUMULATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_ACCUMULATOR_INL_H
#undef KTSIM_SIMD_ACCUMULATOR_INL_H
#else
#define KTSIM_SIMD_ACCUMULATOR_INL_H
#endif

#include <bit>
#include <cstdint>

#include "isa/numerics/accumulator.h"
#include "isa/numerics/simd/vectors-inl.h"

#if KTSIM_REAL_SIMD
HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

/// The low bits of a float that an accumulator leaves zero.
inline constexpr int kSpareBits = kFp32FractionBits - Accumulator::kFractionBits;

/// The float bits of the smallest accumulator with exponent field `e`.
constexpr std::int32_t accumulator_bits(int e) {
  return (e - Accumulator::kBias + 127) << kFp32FractionBits;
}

/// `add_accumulators`, but for results outside the exponents 1 to 126.
HWY_INLINE Ints add_in_range(Ints a, Ints b) {
  const Mask swap = magnitude_of(a) < magnitude_of(b);
  const Ints large = hn::IfThenElse(swap, b, a);
  const Ints small = hn::IfThenElse(swap, a, b);

  // Cut to the hardware adder's 23 bits, the smaller operand adds exactly in a float. Where even
  // its leading one should go, it is too small to move the rounded sum.
  const Ints distance = hn::ShiftRight<kFp32FractionBits>(
      (magnitude_of(large) | splat((1 << kFp32FractionBits) - 1)) - magnitude_of(small));
  const Ints aligned = small & (splat(-2) << hn::Min(distance, splat(kFp32FractionBits - 1)));
  const Ints sum = as_ints(as_floats(large) + as_floats(aligned));

  const Ints odd = hn::ShiftRight<kSpareBits>(sum) & splat(1);
  const Ints tie_goes_up = hn::IfThenElse(aligned == small, odd, splat(1));
  return (sum + splat((1 << (kSpareBits - 1)) - 1) + tie_goes_up) & splat(-(1 << kSpareBits));
}

HWY_INLINE Ints add_accumulators(Ints a, Ints b) {
  const Ints sum = add_in_range(a, b);
  const Ints size = magnitude_of(sum);
  const Ints flushed = hn::IfThenZeroElse(size < splat(accumulator_bits(1)), sum);
  const Mask at_top = size > splat(accumulator_bits(Accumulator::kTopExponent) - 1);
  if (HWY_LIKELY(hn::AllFalse(IntTag(), at_top))) return flushed;

  // An operand that meets a zero passes the saturation by.
  const Mask passes = hn::Or(a == splat(0), b == splat(0));
  const Ints largest = splat(accumulator_bits(Accumulator::kTopExponent + 1) - (1 << kSpareBits));
  return hn::IfThenElse(hn::AndNot(passes, at_top), sign_of(sum) | largest, flushed);
}

HWY_INLINE Ints drain_to_fp16(Ints value) {
  const Ints rounded =
      hn::ShiftRight<13>(round_off<13>(magnitude_of(value))) - splat(kFp16Rebias << 10);
  return fp16_sign_of(value) |
         hn::IfThenZeroElse(rounded < splat(0x400), hn::Min(rounded, splat(kFp16Largest)));
}

HWY_INLINE Mask drain_saturates(Ints value) {
  return magnitude_of(value) > splat(std::bit_cast<std::int32_t>(kFp16LargestValue));
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
