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

/// `add_accumulators`, but that a sum at the top exponent still needs `saturate`.
struct Sum {
  Ints bits;
  Ints size;
  Ints smaller;  ///< The magnitude of the smaller operand.
};

HWY_INLINE Sum add_unsaturated(Ints a, Ints b) {
  const Mask swap = magnitude_of(a) < magnitude_of(b);
  const Ints differing = hn::IfThenElseZero(swap, a ^ b);
  const Ints large = a ^ differing;
  const Ints small = b ^ differing;
  const Ints smaller = hn::Min(magnitude_of(a), magnitude_of(b));

  // Cut to the hardware adder's 23 bits, the smaller operand adds exactly in a float. Where even
  // its leading one should go, it is too small to move the rounded sum.
  const Ints distance =
      hn::ShiftRight<kFp32FractionBits>(hn::Max(magnitude_of(a), magnitude_of(b))) -
      hn::ShiftRight<kFp32FractionBits>(smaller);
  const Ints kept = splat(-2) << hn::Min(distance, splat(kFp32FractionBits - 1));
  const Ints sum = as_ints(as_floats(large) + as_floats(small & kept));

  // A tie goes down if that is even and nothing has been cut.
  const Mask tie_goes_down = ((sum & splat(1 << kSpareBits)) | hn::AndNot(kept, small)) == splat(0);
  const Ints rounded =
      (sum + splat(1 << (kSpareBits - 1)) + hn::VecFromMask(IntTag(), tie_goes_down)) &
      splat(-(1 << kSpareBits));
  const Ints size = magnitude_of(rounded);
  return {hn::IfThenElseZero(size > splat(accumulator_bits(1) - 1), rounded), size, smaller};
}

HWY_INLINE Mask is_at_top(Ints size) {
  return size > splat(accumulator_bits(Accumulator::kTopExponent) - 1);
}

/// An operand that meets a zero passes the saturation by.
HWY_INLINE Ints saturate(Ints sum, Ints smaller) {
  const Ints largest = splat(accumulator_bits(Accumulator::kTopExponent + 1) - (1 << kSpareBits));
  return hn::IfThenElse(hn::AndNot(smaller == splat(0), is_at_top(magnitude_of(sum))),
                        sign_of(sum) | largest, sum);
}

HWY_INLINE Ints add_accumulators(Ints a, Ints b) {
  const Sum sum = add_unsaturated(a, b);
  return saturate(sum.bits, sum.smaller);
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
