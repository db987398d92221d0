// The vector types of the tuned datapaths, and the steps that several kernels share.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_VECTORS_INL_H
#undef KTSIM_SIMD_VECTORS_INL_H
#else
#define KTSIM_SIMD_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "isa/base/word.h"
#include "isa/numerics/formats.h"
#include "isa/numerics/fp16.h"

#if KTSIM_REAL_SIMD
HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Floats travel as their bits, and are cast only around the operations that need a float unit.
using IntTag = hn::CappedTag<std::int32_t, kLanes>;
using Ints = hn::Vec<IntTag>;
using Mask = hn::Mask<IntTag>;
using FloatTag = hn::RebindToFloat<IntTag>;
using Floats = hn::Vec<FloatTag>;
using ShortTag = hn::Repartition<std::int16_t, IntTag>;
using Shorts = hn::Vec<ShortTag>;

/// Elements in a vector: a chunk or a sub-tile is one, two or four vectors.
inline constexpr std::size_t kWidth = hn::MaxLanes(IntTag());

HWY_INLINE Ints splat(std::int64_t bits) {
  return hn::Set(IntTag(), static_cast<std::int32_t>(bits));
}
HWY_INLINE Floats as_floats(Ints bits) { return hn::BitCast(FloatTag(), bits); }
template <class Vector>
HWY_INLINE Ints as_ints(Vector vector) {
  return hn::BitCast(IntTag(), vector);
}

/// For 32-bit elements of any type, at any alignment.
HWY_INLINE Ints load(const void* from) {
  const hn::Repartition<std::uint8_t, IntTag> bytes;
  return as_ints(hn::LoadU(bytes, static_cast<const std::uint8_t*>(from)));
}
HWY_INLINE void store(Ints bits, void* to) {
  const hn::Repartition<std::uint8_t, IntTag> bytes;
  hn::StoreU(hn::BitCast(bytes, bits), bytes, static_cast<std::uint8_t*>(to));
}

HWY_INLINE Ints load_fp16(const Word& word, std::size_t first) {
  const hn::Rebind<std::uint16_t, IntTag> halves;
  const hn::Repartition<std::uint8_t, decltype(halves)> bytes;
  const auto* from = reinterpret_cast<const std::uint8_t*>(&word) + first * sizeof(Fp16);
  return hn::PromoteTo(IntTag(), hn::BitCast(halves, hn::LoadU(bytes, from)));
}
HWY_INLINE void store_fp16(Ints bits, Word& word, std::size_t first) {
  const hn::Rebind<std::uint16_t, IntTag> halves;
  const hn::Repartition<std::uint8_t, decltype(halves)> bytes;
  auto* to = reinterpret_cast<std::uint8_t*>(&word) + first * sizeof(Fp16);
  hn::StoreU(hn::BitCast(bytes, hn::DemoteTo(halves, bits)), bytes, to);
}

/// The mask's share of a `LaneMask`, for a vector that starts at element `first`.
HWY_INLINE LaneMask mask_bits(Mask mask, std::size_t first) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(IntTag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<LaneMask>(bits << first);
}

HWY_INLINE Ints sign_of(Ints fp32) { return fp32 & splat(kFp32Sign); }
HWY_INLINE Ints magnitude_of(Ints fp32) { return fp32 & splat(~kFp32Sign); }
HWY_INLINE Ints exponent_of(Ints fp32) {
  return hn::ShiftRight<kFp32FractionBits>(magnitude_of(fp32));
}
HWY_INLINE Ints fp16_sign_of(Ints fp32) { return hn::ShiftRight<16>(fp32) & splat(kFp16Sign); }

/// Clears the low `kDropped` bits, to nearest even. On a float's bits, a carry steps the exponent.
template <int kDropped>
HWY_INLINE Ints round_off(Ints bits) {
  const Ints odd = hn::ShiftRight<kDropped>(bits) & splat(1);
  return (bits + splat((1 << (kDropped - 1)) - 1) + odd) & splat(-(1 << kDropped));
}

/// An integer below 2^28 in magnitude, as the float with `kBits` significant bits nearest to it.
template <int kBits>
HWY_INLINE Ints round_integer(Ints value) {
  // A value too long for a float would be rounded twice, so its low bits first fold into one.
  const Ints folded = (value | ((value & splat(15)) + splat(15))) & splat(~15);
  const Ints fits = hn::IfThenElse(hn::Abs(value) > splat(1 << 24), folded, value);
  return round_off<24 - kBits>(as_ints(hn::ConvertTo(FloatTag(), fits)));
}

/// The products of 7-bit bytes, unsigned in `u` and signed in `s`, summed in twos.
HWY_INLINE Shorts byte_pair_products(Ints u, Ints s) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
  return Shorts{_mm512_maddubs_epi16(u.raw, s.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Shorts{_mm256_maddubs_epi16(u.raw, s.raw)};
#elif HWY_TARGET == HWY_SSE4
  return Shorts{_mm_maddubs_epi16(u.raw, s.raw)};
#else
  const ShortTag d;
  const Shorts left = hn::BitCast(d, u);
  const Shorts right = hn::BitCast(d, s);
  return (left & hn::Set(d, 0xFF)) * hn::ShiftRight<8>(hn::ShiftLeft<8>(right)) +
         hn::ShiftRight<8>(left) * hn::ShiftRight<8>(right);
#endif
}

/// Adds to each sum two dot products, each of the four such bytes in its place.
HWY_INLINE Ints add_quad_products(Ints sums, Ints u, Ints s, Ints next_u, Ints next_s) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0.3 neither uses this instruction nor enables its intrinsic.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(u.raw), "v"(s.raw));
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(next_u.raw), "v"(next_s.raw));
  return sums;
#else
  // Four products of at most 127 times 64 fit 16 bits.
  const Shorts fours = byte_pair_products(u, s) + byte_pair_products(next_u, next_s);
  Ints odd = splat(0);
  const Ints even =
      hn::ReorderWidenMulAccumulate(IntTag(), fours, hn::Set(ShortTag(), 1), splat(0), odd);
  return sums + hn::RearrangeToOddPlusEven(even, odd);
#endif
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
