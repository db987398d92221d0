// Packing and unpacking of entries in SIMD, compiled once for each target.
#include "isa/numerics/simd/highway_config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/simd/tuned_codec.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>

#include "isa/numerics/simd/slot_shuffles.h"
#include "isa/numerics/simd/vectors-inl.h"
#include "isa/numerics/tuned.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {
#if KTSIM_REAL_SIMD
namespace {

using ByteTag = hn::Repartition<std::uint8_t, ShortTag>;
constexpr std::size_t kWindows = hn::MaxLanes(ShortTag());

constexpr std::array kUnpacking{unpacking(Side::kA), unpacking(Side::kB)};
constexpr std::array kPacking{packing(Side::kA), packing(Side::kB)};
constexpr SlotShuffle kScalePacking = scale_packing();

HWY_INLINE Shorts windows(const SlotShuffle& shuffle, const void* source, std::size_t first) {
  const ByteTag d;
  const auto* bytes = static_cast<const std::uint8_t*>(source);
  const auto low = hn::TableLookupBytesOr0(hn::LoadDup128(d, bytes),
                                           hn::Load(d, &shuffle.indices[0][2 * first]));
  const auto high = hn::TableLookupBytesOr0(hn::LoadDup128(d, bytes + SlotShuffle::kReach),
                                            hn::Load(d, &shuffle.indices[1][2 * first]));
  return hn::BitCast(ShortTag(), low | high);
}

HWY_INLINE void store_bytes(Shorts values, std::uint8_t* to) {
  const hn::Rebind<std::uint8_t, ShortTag> bytes;
  hn::StoreU(hn::DemoteTo(bytes, values), bytes, to);
}

EntryWords pack(const Entry& entry, Side side) {
  const ShortTag d;
  const Shorts slot_mask = hn::Set(d, 0x7F);
  alignas(64) std::array<std::uint8_t, kEntryWords * kWordSlots> slots;
  for (std::size_t i = 0; i < slots.size(); i += kWindows) {
    store_bytes(hn::LoadU(d, &entry.values[i]) & slot_mask, &slots[i]);
  }

  const SlotShuffle& shuffle = kPacking[static_cast<std::size_t>(side)];
  const Ints scales = splat(std::bit_cast<std::int32_t>(entry.scales));
  EntryWords words;
  for (std::size_t i = 0; i < kWordBytes; i += kWindows) {
    const Shorts scale_windows =
        hn::BitCast(d, hn::TableLookupBytesOr0(scales, load(&kScalePacking.indices[0][2 * i])));
    for (std::size_t w = 0; w < kEntryWords; ++w) {
      const Shorts apart = windows(shuffle, &slots[w * kWordSlots], i);
      const Shorts on_top = (apart + (apart & slot_mask)) * hn::Load(d, &shuffle.factors[i]);
      store_bytes(hn::ShiftRight<8>(on_top | scale_windows) & hn::Set(d, 0xFF),
                  reinterpret_cast<std::uint8_t*>(&words[w]) + i);
    }
  }
  return words;
}

Entry unpack(const EntryWords& words, Side side) {
  const ShortTag d;
  const SlotShuffle& shuffle = kUnpacking[static_cast<std::size_t>(side)];
  Entry entry;
  for (std::size_t w = 0; w < kEntryWords; ++w) {
    for (std::size_t i = 0; i < kWordSlots; i += kWindows) {
      const Shorts on_top = windows(shuffle, &words[w], i) * hn::Load(d, &shuffle.factors[i]);
      hn::StoreU(hn::ShiftRight<9>(on_top), d, &entry.values[w * kWordSlots + i]);
    }
  }
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    entry.scales[lane] = static_cast<std::uint8_t>(words[0].get(scale_bits(lane)));
  }
  return entry;
}

}  // namespace

EntryCodec make_codec() { return {pack, unpack}; }
#else
EntryCodec make_codec() { return plain_codec(); }
#endif
}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ktsim::numerics {

HWY_EXPORT(make_codec);

EntryCodec tuned_codec() { return HWY_DYNAMIC_DISPATCH(make_codec)(); }

}  // namespace ktsim::numerics
#endif
