// The lanes' four transcendental functions, on lanes held as fp32 bits.
// Highway includes this file once for each target, so the guard toggles.
#if defined(KTSIM_SIMD_TRANSCENDENTALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KTSIM_SIMD_TRANSCENDENTALS_INL_H
#undef KTSIM_SIMD_TRANSCENDENTALS_INL_H
#else
#define KTSIM_SIMD_TRANSCENDENTALS_INL_H
#endif

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/numerics/segments.h"
#include "isa/numerics/simd/e8m15-inl.h"
#include "isa/numerics/simd/vectors-inl.h"
#include "isa/numerics/transcendentals.h"

#if KTSIM_REAL_SIMD
HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {

template <std::size_t kRows>
HWY_INLINE Ints look_up(const std::array<std::int32_t, kRows>& column, Ints row) {
  if constexpr (kWidth < kLanes) {
    return hn::GatherIndex(IntTag(), column.data(), row);
  } else {
    // A column is only a few vectors long, and permuting them is quicker than a gather.
    const auto within = hn::IndicesFromVec(IntTag(), row & splat(kWidth - 1));
    Ints found = hn::TableLookupLanes(load(column.data()), within);
    for (std::size_t first = kWidth; first < kRows; first += kWidth) {
      found = hn::IfThenElse(row < splat(static_cast<std::int64_t>(first)), found,
                             hn::TableLookupLanes(load(&column[first]), within));
    }
    return found;
  }
}

template <std::size_t kRows>
HWY_INLINE Ints parabola(const Parabolas<kRows>& table, Ints point, std::int32_t at_zero) {
  const Ints row = hn::ShiftRight<12>(point);
  const Ints position = point & splat(0xFFF);
  const Ints slope = look_up(table.c1, row) +
                     hn::ShiftRight<16>(look_up(table.c2, row) * position + splat(0x8000));
  // The slope times the position needs 33 bits, but its last cannot reach the result.
  const Ints half_rise =
      slope * hn::ShiftRight<1>(position) +
      hn::IfThenElseZero(hn::TestBit(position, splat(1)), hn::ShiftRight<1>(slope));
  const Ints value = look_up(table.c0, row) + hn::ShiftRight<15>(half_rise + splat(0x4000));
  return hn::IfThenElse(point == splat(0), splat(at_zero), value);
}

HWY_INLINE Ints fraction_point(Ints x) { return hn::ShiftRight<6>(x) & splat(0x1FFFC); }

/// Rounds `value * 2^scale`, for a positive fixed-point value below 2.
HWY_INLINE Ints pack_fixed(Ints value, Ints scale) {
  const Ints rounded = round_off<8>(as_ints(hn::ConvertTo(FloatTag(), value)));
  const Ints step = scale - splat(kParabolaBits);
  const Ints field = exponent_of(rounded) + step;
  const Ints packed = rounded + hn::ShiftLeft<kFp32FractionBits>(step);
  return hn::IfThenElse(field > splat(254), splat(kFp32Infinity),
                        hn::IfThenZeroElse(field < splat(1), packed));
}

HWY_INLINE Ints lane_exp2(const SegmentTables& tables, Ints x, bool wraps) {
  const Mask negative = x < splat(0);
  const Ints significand = (x & splat(0x7F'FF00)) | splat(1 << kFp32FractionBits);
  const Ints room = splat(kExp2TopExponent) - exponent_of(x);
  const Ints halves = hn::ShiftLeft<2>(significand) >> hn::Clamp(room, splat(0), splat(26));
  const Ints size = hn::ShiftRight<1>(halves + splat(1));
  Ints fixed = hn::IfThenElse(negative, hn::Neg(size), size);
  if (wraps) fixed = hn::ShiftRight<7>(hn::ShiftLeft<7>(fixed));

  const Ints value = splat(kParabolaOne) + parabola(tables.exp2, fixed & splat(0x1FFFF), 0);
  const Ints beyond = hn::IfThenZeroElse(negative, splat(kFp32Infinity));
  return nan_where(is_nan(x), hn::IfThenElse(room < splat(0), beyond,
                                             pack_fixed(value, hn::ShiftRight<17>(fixed))));
}

HWY_INLINE Ints lane_log2(const SegmentTables& tables, Ints x) {
  const Ints whole = hn::ShiftLeft<kParabolaBits>(exponent_of(x) - splat(127));
  const Ints fixed = round_integer<16>(whole + parabola(tables.log2, fraction_point(x), 0));
  const Ints finite = as_ints(as_floats(fixed) * hn::Set(FloatTag(), 1.0F / kParabolaOne));
  const Ints result =
      nan_where(hn::Or(is_nan(x), x < splat(0)), hn::IfThenElse(is_finite(x), finite, x));
  return hn::IfThenElse(is_zero(x), splat(kFp32Sign | kFp32Infinity), result);
}

HWY_INLINE Ints lane_inv(const SegmentTables& tables, Ints x) {
  // The reciprocal of an infinity underflows to zero by itself.
  const Ints size = pack_fixed(parabola(tables.inv, fraction_point(x), kParabolaOne),
                               splat(127) - exponent_of(x));
  return nan_where(is_nan(x), sign_of(x) | hn::IfThenElse(is_zero(x), splat(kFp32Infinity), size));
}

HWY_INLINE Ints lane_rsqrt(const SegmentTables& tables, Ints x) {
  const Ints power = exponent_of(x) - splat(127);
  const Ints point = hn::ShiftLeft<17>(power & splat(1)) | fraction_point(x);
  const Ints finite =
      pack_fixed(parabola(tables.rsqrt, point, kParabolaOne), hn::Neg(hn::ShiftRight<1>(power)));
  const Ints result =
      nan_where(hn::Or(is_nan(x), x < splat(0)), hn::IfThenElseZero(is_finite(x), finite));
  return hn::IfThenElse(is_zero(x), splat(kFp32Infinity), result);
}

}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
