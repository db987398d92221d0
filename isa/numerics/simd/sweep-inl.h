// Rows of a GEMM's sweep: each A entry against a run of B entries, all packed into bytes.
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

/// The vectors of a sub-tile.
inline constexpr std::size_t kParts = kLanes / kWidth;
/// A dot product takes four elements of a block at a time.
inline constexpr std::size_t kQuads = kBlockLength / 4;
/// From dot product to sum is one long chain of dependent instructions, more of which overlap when
/// each step is a short loop of its own, over so many sub-tiles.
inline constexpr std::size_t kBatch = 32;
/// The processor multiplies unsigned bytes by signed ones, so this is added to B's elements.
inline constexpr int kBias = 64;

// These hold no `std::array`, whose constructor is not compiled for the target.

/// An entry's elements as bytes. Each 128 bits have four of each of its blocks.
struct Packed {
  Ints vectors[kBlockLength / kWidth];

  HWY_INLINE void pack(const Entry& entry, int bias) {
    const ShortTag d;
    const std::int16_t* low = entry.values.data();
    for (Ints& vector : vectors) {
      const Shorts first = hn::LoadU(d, low) + hn::Set(d, static_cast<std::int16_t>(bias));
      const Shorts second =
          hn::LoadU(d, low + entry.values.size() / 2) + hn::Set(d, static_cast<std::int16_t>(bias));
      vector = as_ints((first & hn::Set(d, 0xFF)) | hn::ShiftLeft<8>(second));
      low += 2 * kWidth;
    }
  }
  [[nodiscard]] HWY_INLINE Ints quad(std::size_t index) const {
    const hn::Repartition<std::uint8_t, IntTag> bytes;
    return as_ints(
        hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(vectors) + 16 * index));
  }
};

/// For each element of a sub-tile's vector, the scale of the entry's lane that it names.
struct Scales {
  Ints eighths;
  Ints exponent;
  Floats factor;  ///< All of it, times `2^-offset`.

  HWY_INLINE void take(const Entry& entry, Ints lanes, int offset) {
    const Ints bytes = hn::TableLookupBytesOr0(splat(std::bit_cast<std::int32_t>(entry.scales)),
                                               lanes | splat(0x8080'8000));
    eighths = (bytes & splat(7)) | splat(8);
    exponent = hn::ShiftRight<3>(bytes);
    // A scale's `{E, M}` is the top of a float but for the bias.
    factor = as_floats(hn::ShiftLeft<kFp32FractionBits - 3>(bytes) +
                       splat((127 - offset) << kFp32FractionBits));
  }
};

/// A B entry. Its quads need only a broadcast, which a load does.
struct Columns {
  Packed elements;
  Scales scales;

  HWY_INLINE void take(const Entry& b) {
    elements.pack(b, kBias);
    scales.take(b, hn::Iota(IntTag(), 0) & splat(kEntryLanes - 1), 0);
  }
};

/// An A entry, with each lane's quads repeated along its row of the sub-tile.
struct Rows {
  Ints quads[kQuads][kParts];
  Ints unbiased[kParts];  ///< A sum that starts from here is rid of B's bias.
  Scales scales[kParts];

  HWY_INLINE void take(const Entry& a, int anchor) {
    Packed packed;
    packed.pack(a, 0);
    const Ints bias = splat(kBias * 0x0101'0101);
    for (std::size_t part = 0; part < kParts; ++part) {
      const Ints lanes = hn::ShiftRight<2>(hn::Iota(IntTag(), static_cast<int>(part * kWidth)));
      const Ints bytes = lanes * splat(0x0404'0404) + splat(0x0302'0100);
      Ints sum = splat(0);
      for (std::size_t q = 0; q < kQuads; q += 2) {
        quads[q][part] = hn::TableLookupBytes(packed.quad(q), bytes);
        quads[q + 1][part] = hn::TableLookupBytes(packed.quad(q + 1), bytes);
        sum = add_quad_products(sum, bias, quads[q][part], bias, quads[q + 1][part]);
      }
      unbiased[part] = splat(0) - sum;
      scales[part].take(a, lanes, anchor);
    }
  }
};

using Terms = Ints[kBatch * kParts];

HWY_INLINE void dot_products(const Rows& a, const Columns* b, std::size_t count, Terms& dots) {
  for (std::size_t n = 0; n < count; ++n) {
    Ints sums[kParts];
    for (std::size_t part = 0; part < kParts; ++part) sums[part] = a.unbiased[part];
#pragma GCC unroll 4
    for (std::size_t q = 0; q < kQuads; q += 2) {
      const Ints first = b[n].elements.quad(q);
      const Ints second = b[n].elements.quad(q + 1);
      for (std::size_t part = 0; part < kParts; ++part)
        sums[part] =
            add_quad_products(sums[part], first, a.quads[q][part], second, a.quads[q + 1][part]);
    }
    for (std::size_t part = 0; part < kParts; ++part) dots[n * kParts + part] = sums[part];
  }
}

/// `BlockProduct`s, whose exponents still lack the anchor.
struct Products {
  Ints value;
  Ints exponent;
};

HWY_INLINE Products scale_dots(Ints dots, const Scales& a, const Scales& b) {
  const Shorts eighths = hn::BitCast(ShortTag(), a.eighths) * hn::BitCast(ShortTag(), b.eighths);
  return {dots * as_ints(eighths), a.exponent + b.exponent};
}

HWY_INLINE Ints round_term(Products products, int anchor) {
  const Ints power = hn::ShiftLeft<kFp32FractionBits>(products.exponent + splat(127 - anchor - 6));
  return as_ints(as_floats(round_integer<Accumulator::kFractionBits + 1>(products.value)) *
                 as_floats(power));
}

HWY_INLINE Ints single_term(Ints dots, const Scales& a, const Scales& b,
                            [[maybe_unused]] int anchor) {
#if HWY_NATIVE_FMA
  const Floats dot = hn::ConvertTo(FloatTag(), dots);
  const Floats scale = a.factor * b.factor;
  // The product can be 25 bits long. Fused onto a number whose last bit is worth the term's last,
  // it is rounded just once, and in the right place.
  const Floats magic = as_floats((as_ints(dot * scale) & splat(kFp32Infinity)) +
                                 splat(kSpareBits << kFp32FractionBits | 0x40'0000));
  return as_ints(hn::MulAdd(dot, scale, magic) - magic);
#else
  return round_term(scale_dots(dots, a, b), anchor);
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

/// It is a function of its own so that its constants all stay in registers. It uses `terms` up.
HWY_NOINLINE inline void add_terms(Terms& terms, std::size_t count, bool overwrite, SubTile* out) {
  auto* const held = reinterpret_cast<std::byte*>(out);
  const std::size_t vectors = count * kParts;
  if (overwrite) {
    for (std::size_t n = 0; n < vectors; ++n) store(terms[n], held + n * sizeof(Ints));
    return;
  }
  Ints largest = splat(0);
#pragma GCC unroll 2
  for (std::size_t n = 0; n < vectors; ++n) {
    const Sum sum = add_unsaturated(load(held + n * sizeof(Ints)), terms[n]);
    store(sum.bits, held + n * sizeof(Ints));
    terms[n] = sum.smaller;
    largest = hn::Max(largest, sum.size);
  }
  if (HWY_LIKELY(hn::AllFalse(IntTag(), is_at_top(largest)))) return;
  for (std::size_t n = 0; n < vectors; ++n)
    store(saturate(load(held + n * sizeof(Ints)), terms[n]), held + n * sizeof(Ints));
}

/// The anchor must be safe. The arguments are copies, which stores to the tile cannot alias.
HWY_NOINLINE inline void sweep_rows(const BlockRow row, std::size_t rows) {
  Columns b[kBatch];
  Rows a;
  Terms terms;
  for (std::size_t first = 0; first < row.count; first += kBatch) {
    const std::size_t count = std::min(row.count - first, kBatch);
    for (std::size_t n = 0; n < count; ++n) b[n].take(row.b[(first + n) * row.b_stride]);
    for (std::size_t r = 0; r < rows; ++r) {
      a.take(row.a[r * row.b_stride], row.anchor);
      dot_products(a, b, count, terms);
      for (std::size_t n = 0; n < count; ++n) {
        for (std::size_t part = 0; part < kParts; ++part)
          terms[n * kParts + part] =
              single_term(terms[n * kParts + part], a.scales[part], b[n].scales, row.anchor);
      }
      add_terms(terms, count, row.overwrite, row.out + r * row.count + first);
    }
  }
}

/// `zeros_shift` is `pump-zero-block`.
HWY_NOINLINE inline void sweep_rows(const BlockRow row, std::size_t rows, const PairedBlock next,
                                    bool zeros_shift) {
  Columns b[kBatch];
  Columns next_b[kBatch];
  Rows a;
  Rows next_a;
  Terms terms;
  Terms partners;
  for (std::size_t first = 0; first < row.count; first += kBatch) {
    const std::size_t count = std::min(row.count - first, kBatch);
    for (std::size_t n = 0; n < count; ++n) {
      b[n].take(row.b[(first + n) * row.b_stride]);
      next_b[n].take(next.b[(first + n) * row.b_stride]);
    }
    for (std::size_t r = 0; r < rows; ++r) {
      a.take(row.a[r * row.b_stride], row.anchor);
      next_a.take(next.a[r * row.b_stride], row.anchor);
      dot_products(a, b, count, terms);
      dot_products(next_a, next_b, count, partners);
      for (std::size_t n = 0; n < count; ++n) {
        for (std::size_t part = 0; part < kParts; ++part) {
          Products own = scale_dots(terms[n * kParts + part], a.scales[part], b[n].scales);
          Products partner =
              scale_dots(partners[n * kParts + part], next_a.scales[part], next_b[n].scales);
          if (!zeros_shift) {
            own = with_zeros_lowest(own);
            partner = with_zeros_lowest(partner);
          }
          terms[n * kParts + part] = round_term(merge_pair(own, partner), row.anchor);
        }
      }
      add_terms(terms, count, row.overwrite, row.out + r * row.count + first);
    }
  }
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
