// A row of a GEMM's sweep: one A entry, held in registers, against a run of B entries.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_SWEEP_INL_H
#undef KTSIM_SIMD_SWEEP_INL_H
#else
#define KTSIM_SIMD_SWEEP_INL_H
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "isa/numerics/arithmetic.h"
#include "isa/numerics/pump.h"
#include "isa/numerics/simd/accumulator-inl.h"
#include "isa/numerics/simd/vectors-inl.h"

#if KTSIM_REAL_SIMD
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

/// The part of a row that is worked on at once: one vector of each of a few sub-tiles. From dot
/// product to sum is one long chain of dependent instructions, more of which overlap when each
/// step is a short loop of its own.
struct Batch {
  static constexpr std::size_t kMost = 32;
  /// No `std::array`, whose constructor is not compiled for the target.
  using Vectors = Ints[kMost];

  std::size_t first_element;
  std::size_t first_issue;
  std::size_t count;

  /// The row of the sub-tile, and so the lane of A, that each element is in.
  [[nodiscard]] HWY_INLINE Ints rows() const {
    return hn::ShiftRight<2>(hn::Iota(IntTag(), static_cast<int>(first_element)));
  }
};

HWY_INLINE Shorts pairs_at(const Entry& entry, std::size_t pair) {
  return hn::LoadDup128(ShortTag(), &entry.values[Entry::index(0, 2 * pair)]);
}

/// With each of A's pairs repeated along its row, B's need only a broadcast, which a load does.
HWY_INLINE void dot_products(const Batch& batch, const Entry& a, const Entry* b,
                             std::size_t b_stride, Batch::Vectors& dots) {
  const Shorts bytes =
      hn::BitCast(ShortTag(), batch.rows() * splat(0x0404'0404) + splat(0x0302'0100));
  Shorts spread[kPairsInBlock];
#pragma GCC unroll 16
  for (std::size_t p = 0; p < kPairsInBlock; ++p) {
    spread[p] = hn::TableLookupBytes(pairs_at(a, p), bytes);
  }
  std::size_t n = 0;
#if HWY_TARGET == HWY_AVX2
  // Sixteen registers cannot hold A, so four issues share each load of it. Unrolled in full, GCC
  // would spill the products.
  for (; n + 4 <= batch.count; n += 4) {
    const Entry* const columns = &b[(batch.first_issue + n) * b_stride];
    std::array sums{splat(0), splat(0), splat(0), splat(0)};
#pragma GCC unroll 4
    for (std::size_t p = 0; p < kPairsInBlock; ++p) {
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] = add_pair_products(sums[i], spread[p], pairs_at(columns[i * b_stride], p));
    }
    for (std::size_t i = 0; i < sums.size(); ++i) dots[n + i] = sums[i];
  }
#endif
  for (; n < batch.count; ++n) {
    const Entry& columns = b[(batch.first_issue + n) * b_stride];
    std::array sums{splat(0), splat(0), splat(0), splat(0)};
#pragma GCC unroll 16
    for (std::size_t p = 0; p < kPairsInBlock; ++p) {
      Ints& sum = sums[p % sums.size()];
      sum = add_pair_products(sum, spread[p], pairs_at(columns, p));
    }
    dots[n] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

/// `BlockProduct`s, whose exponents still lack the anchor.
struct Products {
  Ints value;
  Ints exponent;
};

HWY_INLINE Products scale_dots(Ints dots, Ints a_scales, Ints b_scales) {
  const Ints eighths = ((a_scales & splat(7)) | splat(8)) * ((b_scales & splat(7)) | splat(8));
  return {dots * eighths, hn::ShiftRight<3>(a_scales) + hn::ShiftRight<3>(b_scales)};
}

HWY_INLINE Ints round_term(Products products, int anchor) {
  const Ints power = hn::ShiftLeft<kFp32FractionBits>(products.exponent + splat(127 - anchor - 6));
  return as_ints(as_floats(round_integer<Accumulator::kFractionBits + 1>(products.value)) *
                 as_floats(power));
}

HWY_INLINE Ints single_term(Ints dots, Ints a_scales, Ints b_scales, int anchor) {
#if HWY_NATIVE_FMA
  const Floats dot = hn::ConvertTo(FloatTag(), dots);
  const Floats scale = scale_factor(a_scales, anchor) * scale_factor(b_scales, 0);
  // The product can be 25 bits long. Fused onto a number whose last bit is worth the term's last,
  // it is rounded just once, and in the right place.
  const Floats magic = as_floats((as_ints(dot * scale) & splat(kFp32Infinity)) +
                                 splat(kSpareBits << kFp32FractionBits | 0x40'0000));
  return as_ints(hn::MulAdd(dot, scale, magic) - magic);
#else
  return round_term(scale_dots(dots, a_scales, b_scales), anchor);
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

HWY_INLINE void add_terms(const Batch& batch, const Batch::Vectors& terms, const BlockRow& row) {
  SubTile* const out = row.out + batch.first_issue;
  if (row.overwrite) {
    for (std::size_t n = 0; n < batch.count; ++n) {
      store(terms[n], &out[n].values[batch.first_element]);
    }
    return;
  }
  for (std::size_t n = 0; n < batch.count; ++n) {
    float* const held = &out[n].values[batch.first_element];
    store(add_accumulators(load(held), terms[n]), held);
  }
}

HWY_INLINE void sweep_batch(const Batch& batch, const BlockRow& row) {
  Batch::Vectors terms;
  dot_products(batch, *row.a, row.b, row.b_stride, terms);
  const Ints a_scales = scales_of(*row.a, batch.rows());
  for (std::size_t n = 0; n < batch.count; ++n) {
    const Entry& b = row.b[(batch.first_issue + n) * row.b_stride];
    terms[n] = single_term(terms[n], a_scales, column_scales(b), row.anchor);
  }
  add_terms(batch, terms, row);
}

HWY_INLINE void sweep_batch(const Batch& batch, const BlockRow& row, const PairedBlock& next,
                            bool zeros_shift) {
  Batch::Vectors terms;
  Batch::Vectors partners;
  dot_products(batch, *row.a, row.b, row.b_stride, terms);
  dot_products(batch, *next.a, next.b, row.b_stride, partners);
  const Ints own_scales = scales_of(*row.a, batch.rows());
  const Ints partner_scales = scales_of(*next.a, batch.rows());
  for (std::size_t n = 0; n < batch.count; ++n) {
    const std::size_t offset = (batch.first_issue + n) * row.b_stride;
    Products own = scale_dots(terms[n], own_scales, column_scales(row.b[offset]));
    Products partner = scale_dots(partners[n], partner_scales, column_scales(next.b[offset]));
    if (!zeros_shift) {
      own = with_zeros_lowest(own);
      partner = with_zeros_lowest(partner);
    }
    terms[n] = round_term(merge_pair(own, partner), row.anchor);
  }
  add_terms(batch, terms, row);
}

/// The anchor must be safe. `pairing` is nothing, or the paired block and `pump-zero-block`. The
/// arguments are copies, which stores to the tile cannot alias.
template <class... Pairing>
HWY_INLINE void sweep_row(const BlockRow row, const Pairing... pairing) {
  for (std::size_t issue = 0; issue < row.count; issue += Batch::kMost) {
    for (std::size_t element = 0; element < kLanes; element += kWidth) {
      sweep_batch({element, issue, std::min(row.count - issue, Batch::kMost)}, row, pairing...);
    }
  }
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
