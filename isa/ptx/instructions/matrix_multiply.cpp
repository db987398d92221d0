// `mma` and `wmma.mma`: gathers the fragments into matrices, multiplies, and deals the sums out.
#include "isa/numerics/mma.h"
#include "isa/ptx/fragments.h"
#include "isa/ptx/instructions/warp.h"

namespace ktsim::ptx {
namespace {

using numerics::FloatFormat;
using numerics::kMmaWords;
using numerics::MmaFactors;
using numerics::MmaSums;
using Rows = std::vector<Row>;

/// The registers of one 16 by 8 result. C and D have two if they are f16, and otherwise four.
struct Fragments {
  Rows d, a, b, c;
};

MmaFactors gather_factors(Warp& warp, const Fragments& fragments) {
  MmaFactors factors;
  if (fragments.b.size() == 1) factors = {};
  for (int index = 0; const Row row : fragments.a) {
    const Lanes& values = warp[row];
    for (int first = 0; first < kWarpSize; first += 4) {
      const Place place = place_in_a(first, index, 1);
      for (int lane = 0; lane < 4; ++lane)
        factors.a[place.row][place.column + lane] =
            static_cast<std::uint32_t>(values[first + lane]);
    }
    ++index;
  }
  for (int index = 0; const Row row : fragments.b) {
    const Lanes& values = warp[row];
#pragma GCC unroll 32
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Place place = place_in_b(lane, index, 1);
      factors.b[place.row][place.column] = static_cast<std::uint32_t>(values[lane]);
    }
    ++index;
  }
  return factors;
}

/// Calls `visit(lane, even, odd)` with each lane's two neighbours in the upper or the lower half.
template <class Sums, class Visit>
void for_each_pair(Sums& sums, int half, Visit visit) {
#pragma GCC unroll 32
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const Place place = place_in_c(lane, 2 * half);
    visit(lane, sums[place.row][place.column], sums[place.row][place.column + 1]);
  }
}

MmaSums gather_sums(Warp& warp, const Rows& rows) {
  MmaSums sums;
  for (int half = 0; half < 2; ++half) {
    const Lanes& first = warp[rows[half * rows.size() / 2]];
    if (rows.size() == 2) {
      for_each_pair(sums, half, [&](int lane, std::uint32_t& even, std::uint32_t& odd) {
        even = static_cast<std::uint32_t>(first[lane]);
        odd = even >> 16;
      });
    } else {
      const Lanes& second = warp[rows[2 * half + 1]];
      for_each_pair(sums, half, [&](int lane, std::uint32_t& even, std::uint32_t& odd) {
        even = static_cast<std::uint32_t>(first[lane]);
        odd = static_cast<std::uint32_t>(second[lane]);
      });
    }
  }
  return sums;
}

void scatter_sums(Warp& warp, const Rows& rows, const MmaSums& sums) {
  for (int half = 0; half < 2; ++half) {
    Lanes& first = warp[rows[half * rows.size() / 2]];
    if (rows.size() == 2) {
      for_each_pair(sums, half, [&](int lane, std::uint64_t even, std::uint64_t odd) {
        first[lane] = even | odd << 16;
      });
    } else {
      Lanes& second = warp[rows[2 * half + 1]];
      for_each_pair(sums, half, [&](int lane, std::uint32_t even, std::uint32_t odd) {
        first[lane] = even;
        second[lane] = odd;
      });
    }
  }
}

FloatFormat take_sum_format(Decoder& decoder) {
  return decoder.require_one_of({"f16", "f32"}) == 0 ? numerics::kBinary16 : numerics::kBinary32;
}
std::size_t registers_of(FloatFormat sums) { return sums == numerics::kBinary16 ? 2 : 4; }
Type register_type(FloatFormat sums) { return sums == numerics::kBinary16 ? kB32 : kF32; }

/// The words along k, of which every shape here has four or eight.
int words_along(Decoder& decoder, int k, int packed) {
  if (k != 4 * packed && k != kMmaWords * packed)
    decoder.fail("this shape is not supported for these types");
  return k / packed;
}

Action integer_mma(Decoder& decoder, int k) {
  const numerics::IntegerMmaForm form{decoder.require_one_of({"u8", "s8"}) == 1,
                                      decoder.require_one_of({"u8", "s8"}) == 1,
                                      decoder.take("satfinite"), words_along(decoder, k, 4)};
  decoder.require_one_of({"s32"});
  const Fragments fragments{decoder.targets(0, 4), decoder.sources(1, kB32, form.words / 2),
                            decoder.sources(2, kB32, form.words / 4), decoder.sources(3, kB32, 4)};
  return [=](Warp& warp) {
    MmaSums sums = gather_sums(warp, fragments.c);
    numerics::integer_mma(form, gather_factors(warp, fragments), sums);
    scatter_sums(warp, fragments.d, sums);
  };
}

Action float_mma(Decoder& decoder, int k) {
  const auto take_factor_format = [&] {
    using namespace numerics;
    constexpr std::array kFormats{kFloatE4m3, kFloatE5m2, kBinary16, kBfloat16, kTensorFloat};
    return kFormats[decoder.require_one_of({"e4m3", "e5m2", "f16", "bf16", "tf32"})];
  };
  numerics::MmaForm form;
  form.d = take_sum_format(decoder);
  form.a = take_factor_format();
  form.b = take_factor_format();
  form.c = take_sum_format(decoder);
  const int packed = numerics::packed_in_word(form.a);
  const bool needs_f32 = form.a == numerics::kBfloat16 || form.a == numerics::kTensorFloat;
  if (packed != numerics::packed_in_word(form.b) || (packed != 4 && form.a != form.b) ||
      form.c != form.d || (needs_f32 && form.d != numerics::kBinary32))
    decoder.fail("these types do not go together");
  form.words = words_along(decoder, k, packed);
  numerics::MmaForm split = form;
  if (k == 32) split.words_per_rounding = form.words / 2;
  const Type factor = packed == 1 ? kF32 : kB32;
  const Fragments fragments{decoder.targets(0, registers_of(form.d)),
                            decoder.sources(1, factor, form.words / 2),
                            decoder.sources(2, factor, form.words / 4),
                            decoder.sources(3, register_type(form.c), registers_of(form.c))};
  return [=, multiply = numerics::best_mma()](Warp& warp) {
    MmaSums sums = gather_sums(warp, fragments.c);
    multiply(warp.options().mma == MmaMode::kSplit16 ? split : form,
             gather_factors(warp, fragments), sums);
    scatter_sums(warp, fragments.d, sums);
  };
}

}  // namespace

Action mma(Decoder& decoder) {
  const int k = 4 << decoder.require_one_of({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32"});
  if (decoder.require_one_of({"row", "col"}) != 0 || !decoder.take("col"))
    decoder.fail("the layouts must be .row.col");
  return decoder.take("s32") ? integer_mma(decoder, k) : float_mma(decoder, k);
}

Action wmma_multiply(Decoder& decoder) {
  // A fragment is the same whichever order it was loaded from.
  for (int factor = 0; factor < 2; ++factor) decoder.require_one_of({"row", "col"});
  numerics::MmaForm form{numerics::kBinary16, numerics::kBinary16, {}, take_sum_format(decoder)};
  form.c = take_sum_format(decoder);
  const Fragments all{decoder.targets(0, 2 * registers_of(form.d)), decoder.sources(1, kB32, 8),
                      decoder.sources(2, kB32, 8),
                      decoder.sources(3, register_type(form.c), 2 * registers_of(form.c))};
  const auto half = [&](std::size_t index) -> Fragments {
    const auto part = [](std::span<const Row> rows, std::size_t number, std::size_t size) {
      rows = rows.subspan(number * size, size);
      return Rows(rows.begin(), rows.end());
    };
    return {part(all.d, index, registers_of(form.d)), part(all.a, 0, 4), part(all.b, index, 2),
            part(all.c, index, registers_of(form.c))};
  };
  return
      [form, halves = std::array{half(0), half(1)}, multiply = numerics::best_mma()](Warp& warp) {
        // D may share registers with any operand, so nothing is written until all are read.
        std::array sums{gather_sums(warp, halves[0].c), gather_sums(warp, halves[1].c)};
        for (const int index : {0, 1})
          multiply(form, gather_factors(warp, halves[index]), sums[index]);
        for (const int index : {0, 1}) scatter_sums(warp, halves[index].d, sums[index]);
      };
}

}  // namespace ktsim::ptx
