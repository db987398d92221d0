// The MXFP7 quantiser, on all four blocks of an entry at once.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_QUANTISER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_QUANTISER_INL_H
#undef KTSIM_SIMD_QUANTISER_INL_H
#else
#define KTSIM_SIMD_QUANTISER_INL_H
#endif

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/numerics/mxfp7.h"
#include "isa/numerics/simd/vectors-inl.h"

#if KTSIM_REAL_SIMD
HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

/// In an entry's order, every 128 bits hold a pair of elements from each of the four blocks.
using BlockTag = hn::Full128<std::int32_t>;
using BlockInts = hn::Vec<BlockTag>;
using PairTag = hn::Full128<std::int16_t>;
using Pairs = hn::Vec<PairTag>;

/// Each block's largest element.
template <class Tag>
HWY_INLINE BlockInts fold_peaks(Tag /*tag*/, hn::Vec<Tag> peaks) {
  if constexpr (hn::MaxLanes(Tag()) > hn::MaxLanes(PairTag())) {
    const hn::Half<Tag> half;
    return fold_peaks(half, hn::Max(hn::LowerHalf(half, peaks), hn::UpperHalf(half, peaks)));
  } else {
    const BlockInts pairs = hn::BitCast(BlockTag(), peaks);
    return hn::Max(hn::ShiftRight<16>(pairs), pairs & hn::Set(BlockTag(), 0xFFFF));
  }
}

HWY_INLINE BlockInts choose_scales(BlockInts peak) {
  const BlockTag d;
  const BlockInts exponent = hn::ShiftRight<10>(peak);
  // Converting a subnormal peak to float shifts its leading one into place.
  const BlockInts shifted =
      hn::ShiftRight<13>(hn::BitCast(d, hn::ConvertTo(hn::Full128<float>(), peak)));
  const BlockInts fraction =
      hn::IfThenElse(exponent == hn::Zero(d), shifted, peak) & hn::Set(d, 0x3FF);

  constexpr int kStep = 2 * kLargestQuantum;
  const BlockInts eighths = hn::ShiftRight<20>((fraction + hn::Set(d, 0x400 + kStep - 1)) *
                                               hn::Set(d, (1 << 20) / kStep + 1));
  const BlockInts field =
      hn::Max(exponent + hn::ShiftRight<4>(eighths) - hn::Set(d, 1), hn::Zero(d));
  return hn::IfThenElse(peak == hn::Zero(d), hn::Set(d, kZeroBlockScale),
                        hn::ShiftLeft<3>(field) | (eighths & hn::Set(d, 7)));
}

/// Gives every element its block's value, which fits 16 bits.
HWY_INLINE Shorts for_each_element(BlockInts per_block) {
  alignas(16) std::array<std::int32_t, kEntryLanes> pairs{};
  hn::Store(per_block | hn::ShiftLeft<16>(per_block), BlockTag(), pairs.data());
  return hn::BitCast(ShortTag(), hn::LoadDup128(IntTag(), pairs.data()));
}

HWY_INLINE Shorts reciprocals_of(Shorts scales) {
  alignas(16) static constexpr auto kReciprocals = [] {
    std::array<std::int16_t, 8> table{};
    for (std::size_t m = 0; m < table.size(); ++m) {
      table[m] = static_cast<std::int16_t>(scale_reciprocal(8 + static_cast<int>(m)));
    }
    return table;
  }();
  const ShortTag d;
  const Shorts byte_indices = (scales & hn::Set(d, 7)) * hn::Set(d, 0x0202) + hn::Set(d, 0x0100);
  return hn::TableLookupBytes(hn::LoadDup128(d, kReciprocals.data()), byte_indices);
}

/// For values below 2^15, and shifts up to 15.
HWY_INLINE Shorts shifted_right(Shorts values, Shorts shifts) {
  const ShortTag d;
  const hn::RebindToUnsigned<ShortTag> du;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  // These have no such shift of 16 bits, so they look up each byte of 2^(15 - shift) and multiply.
  alignas(16) static constexpr std::array<std::uint8_t, 16> kPowers{128, 64, 32, 16, 8, 4, 2, 1};
  const hn::Repartition<std::uint8_t, ShortTag> bytes;
  const Shorts factors = hn::TableLookupBytes(hn::LoadDup128(bytes, kPowers.data()),
                                              (shifts | hn::ShiftLeft<8>(shifts)) ^ hn::Set(d, 8));
  return hn::BitCast(d, hn::MulHigh(hn::BitCast(du, values + values), hn::BitCast(du, factors)));
#else
  return hn::BitCast(d, hn::BitCast(du, values) >> hn::BitCast(du, shifts));
#endif
}

HWY_INLINE Shorts quantise_elements(Shorts fp16, Shorts scales, Shorts reciprocals) {
  const ShortTag d;
  const Shorts one = hn::Set(d, 1);
  const Shorts magnitude = fp16 & hn::Set(d, 0x7FFF);
  const Shorts octave = hn::Max(hn::ShiftRight<10>(magnitude), one) - one;
  const Shorts significand = magnitude - hn::ShiftLeft<10>(octave);

  // Doubling first keeps the remaining shift from going negative.
  const Shorts product = hn::MulHigh(significand + significand, reciprocals);
  const Shorts shift = hn::Min(hn::ShiftRight<3>(scales) - octave, hn::Set(d, 15));
  const Shorts halves = shifted_right(product, shift);
  const Shorts steps = hn::Min(hn::ShiftRight<1>(halves + one), hn::Set(d, kLargestQuantum));
  const Shorts sign = hn::BroadcastSignBit(fp16);
  return (steps ^ sign) - sign;
}

HWY_INLINE void quantise_into(const std::byte* fp16, Entry& entry) {
  constexpr std::size_t kBlockPairs = kBlockLength / 2;
  constexpr std::size_t kBlockBytes = kBlockLength * sizeof(Fp16);
  const hn::RebindToUnsigned<IntTag> du;
  alignas(64) std::array<std::uint32_t, kEntryLanes * kBlockPairs> pairs;
  for (std::size_t pair = 0; pair < kBlockPairs; pair += kWidth) {
    const std::byte* from = fp16 + pair * sizeof(std::uint32_t);
    hn::StoreInterleaved4(hn::BitCast(du, load(from)), hn::BitCast(du, load(from + kBlockBytes)),
                          hn::BitCast(du, load(from + 2 * kBlockBytes)),
                          hn::BitCast(du, load(from + 3 * kBlockBytes)), du,
                          &pairs[kEntryLanes * pair]);
  }

  const ShortTag d;
  Shorts peaks = hn::Zero(d);
  for (std::size_t i = 0; i < pairs.size(); i += kWidth) {
    peaks = hn::Max(peaks, hn::BitCast(d, load(&pairs[i])) & hn::Set(d, 0x7FFF));
  }
  const BlockInts block_scales = choose_scales(fold_peaks(d, peaks));
  const hn::Rebind<std::uint8_t, BlockTag> bytes;
  hn::StoreU(hn::DemoteTo(bytes, block_scales), bytes, entry.scales.data());

  const Shorts scales = for_each_element(block_scales);
  const Shorts reciprocals = reciprocals_of(scales);
  for (std::size_t i = 0; i < pairs.size(); i += kWidth) {
    const Shorts elements = hn::BitCast(d, load(&pairs[i]));
    hn::StoreU(quantise_elements(elements, scales, reciprocals), d, &entry.values[2 * i]);
  }
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
