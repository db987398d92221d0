// A row of a GEMM's sweep: one A entry, held in registers, against a run of B entries.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_SWEEP_INL_H
#undef KTSIM_SIMD_SWEEP_INL_H
#else
#define KTSIM_SIMD_SWEEP_INL_H
#endif

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "isa/numerics/arithmetic.h"
#include "isa/numerics/pump.h"
#include "isa/numerics/simd/accumulator-inl.h"
#include "isa/numerics/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

inline constexpr std::size_t kPairsInBlock = kBlockLength / 2;

/// The scale byte of the entry's lane that each element names.
HWY_INLINE Ints scales_of(const Entry& entry, Ints lanes) {
  const Ints bytes = splat(std::bit_cast<std::int32_t>(entry.scales));
  return hn::TableLookupBytesOr0(bytes, lanes | splat(0x8080'8000));
}
HWY_INLINE Ints column_scales(const Entry& b) {
  return scales_of(b, hn::Iota(IntTag(), 0) & splat(kEntryLanes - 1));
}

/// A scale's `{E, M}` is the top of a float but for the bias, here that of `2^(E - offset)`.
HWY_INLINE Floats scale_factor(Ints scales, int offset) {
  return as_floats(hn::ShiftLeft<kFp32FractionBits - 3>(scales) +
                   splat((127 - offset) << kFp32FractionBits));
}

/// The rows of an A entry that one vector of a sub-tile covers, each repeated across its columns.
/// A B entry's pairs then need only a broadcast, which the load does for free.
struct SpreadRows {
  HWY_INLINE SpreadRows(const Entry& a, std::size_t first_element) {
    const Ints rows = hn::ShiftRight<2>(hn::Iota(IntTag(), static_cast<int>(first_element)));
    const Shorts bytes = hn::BitCast(ShortTag(), rows * splat(0x0404'0404) + splat(0x0302'0100));
#pragma GCC unroll 16
    for (std::size_t p = 0; p < kPairsInBlock; ++p) {
      pairs[p] = hn::TableLookupBytes(pairs_at(a, p), bytes);
    }
    scales = scales_of(a, rows);
  }

  static HWY_INLINE Shorts pairs_at(const Entry& entry, std::size_t p) {
    return hn::LoadDup128(ShortTag(), &entry.values[Entry::index(0, 2 * p)]);
  }

  [[nodiscard]] HWY_INLINE Ints dot(const Entry& b) const {
    // Two sums halve the chain of dependent instructions.
    Ints even = splat(0);
    Ints odd = splat(0);
#pragma GCC unroll 8
    for (std::size_t p = 0; p < kPairsInBlock; p += 2) {
      even = add_pair_products(even, pairs[p], pairs_at(b, p));
      odd = add_pair_products(odd, pairs[p + 1], pairs_at(b, p + 1));
    }
    return even + odd;
  }

  std::array<Shorts, kPairsInBlock> pairs;
  Ints scales;
};

/// `BlockProduct`s, whose exponents still lack the anchor.
struct Products {
  Ints value;
  Ints exponent;
};

HWY_INLINE Products multiply(const SpreadRows& a, const Entry& b) {
  const Ints scales = column_scales(b);
  const Ints eighths = ((a.scales & splat(7)) | splat(8)) * ((scales & splat(7)) | splat(8));
  return {a.dot(b) * eighths, hn::ShiftRight<3>(a.scales) + hn::ShiftRight<3>(scales)};
}

HWY_INLINE Ints round_term(Products products, int anchor) {
  const Ints power = hn::ShiftLeft<kFp32FractionBits>(products.exponent + splat(127 - anchor - 6));
  return as_ints(as_floats(round_integer<Accumulator::kFractionBits + 1>(products.value)) *
                 as_floats(power));
}

HWY_INLINE Ints single_term(const SpreadRows& a, const Entry& b, int anchor) {
#if HWY_NATIVE_FMA
  const Floats dot = hn::ConvertTo(FloatTag(), a.dot(b));
  const Floats scale = scale_factor(a.scales, anchor) * scale_factor(column_scales(b), 0);
  // The product can be 25 bits long. Fused onto a number whose last bit is worth the term's last,
  // it is rounded just once, and in the right place.
  const Floats magic = as_floats((as_ints(dot * scale) & splat(kFp32Infinity)) +
                                 splat(kSpareBits << kFp32FractionBits | 0x40'0000));
  return as_ints(hn::MulAdd(dot, scale, magic) - magic);
#else
  return round_term(multiply(a, b), anchor);
#endif
}

/// A zero at the lowest exponent cannot shift its partner.
HWY_INLINE Products with_zeros_lowest(Products products) {
  return {products.value, hn::IfThenZeroElse(products.value == splat(0), products.exponent)};
}

HWY_INLINE Products merge_pair(Products first, Products next) {
  const Mask swap = first.exponent < next.exponent;
  const Ints kept = hn::IfThenElse(swap, next.value, first.value);
  const Ints shifted = hn::IfThenElse(swap, first.value, next.value);
  const Ints shift = hn::Min(hn::Abs(first.exponent - next.exponent), splat(kLongestMergeShift));
  const Ints size = hn::Abs(shifted) >> shift;
  return {hn::IfThenElse(shifted < splat(0), kept - size, kept + size),
          hn::Max(first.exponent, next.exponent)};
}

HWY_INLINE void add_term(Ints term, bool overwrite, float* tile) {
  store(overwrite ? term : add_accumulators(load(tile), term), tile);
}

/// The anchor must be safe. The row is a copy, which stores to the tile cannot alias.
HWY_INLINE void sweep_row(const BlockRow row) {
  for (std::size_t first = 0; first < kLanes; first += kWidth) {
    const SpreadRows a(*row.a, first);
    for (std::size_t h = 0; h < row.count; ++h) {
      add_term(single_term(a, row.b[h * row.b_stride], row.anchor), row.overwrite,
               &row.out[h].values[first]);
    }
  }
}

HWY_INLINE void sweep_paired_row(const BlockRow row, const PairedBlock next, bool zeros_shift) {
  for (std::size_t first = 0; first < kLanes; first += kWidth) {
    const SpreadRows a(*row.a, first);
    const SpreadRows next_a(*next.a, first);
    for (std::size_t h = 0; h < row.count; ++h) {
      Products own = multiply(a, row.b[h * row.b_stride]);
      Products partner = multiply(next_a, next.b[h * row.b_stride]);
      if (!zeros_shift) {
        own = with_zeros_lowest(own);
        partner = with_zeros_lowest(partner);
      }
      add_term(round_term(merge_pair(own, partner), row.anchor), row.overwrite,
               &row.out[h].values[first]);
    }
  }
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
