// `mma` and `wmma.mma`: gathers the fragments into matrices, multiplies, and deals the sums out.
#include "isa/numerics/mma.h"
#include "isa/numerics/real_arithmetic.h"
#include "isa/ptx/instructions/float_rules.h"
#include "isa/ptx/instructions/warp.h"
#include "isa/ptx/instructions/wmma_shape.h"

namespace ktsim::ptx {
namespace {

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
  if (fragments.b.size() < 2) factors = {};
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
  for (int first = 0; first < kWarpSize; first += 4) {
    auto& row = sums[place_in_c(first, 2 * half).row];
    // Left as a loop, it is vectorised.
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < 4; ++lane)
      visit(first + lane, row[2 * lane], row[2 * lane + 1]);
  }
}

MmaSums gather_sums(Warp& warp, const Rows& rows) {
  MmaSums sums;
  for (int half = 0; half < 2; ++half) {
    const Lanes& first = warp[rows[half * rows.size() / 2]];
    if (rows.size() == 2) {
      for_each_pair(sums, half, [&](std::size_t lane, std::uint32_t& even, std::uint32_t& odd) {
        even = static_cast<std::uint32_t>(first[lane]);
        odd = even >> 16;
      });
    } else {
      const Lanes& second = warp[rows[2 * half + 1]];
      for_each_pair(sums, half, [&](std::size_t lane, std::uint32_t& even, std::uint32_t& odd) {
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
      for_each_pair(sums, half, [&](std::size_t lane, std::uint64_t even, std::uint64_t odd) {
        first[lane] = even | odd << 16;
      });
    } else {
      Lanes& second = warp[rows[2 * half + 1]];
      for_each_pair(sums, half, [&](std::size_t lane, std::uint32_t even, std::uint32_t odd) {
        first[lane] = even;
        second[lane] = odd;
      });
    }
  }
}

/// Those that a statement names, in its order.
struct Types {
  Type d, a, b, c;
};

std::size_t registers_of(Type sums) { return sums.bits / 8; }
Type register_type(Type element) {
  return element.width() == 32 && element.is_float() ? kF32 : kB32;
}

/// The words along k, of which every shape here has four or eight.
int words_along(Decoder& decoder, int k, Type factor) {
  const int words = k * factor.bits / 32;
  if (words != 4 && words != kMmaWords) decoder.fail("this shape is not supported for these types");
  return words;
}

using Multiply = std::function<void(MmaMode, const MmaFactors&, MmaSums&)>;

Multiply integer_multiply(Decoder& decoder, const Types& types, int k) {
  if (types.a.is_float() || types.b.is_float() || types.a.bits != types.b.bits ||
      types.c != types.d)
    decoder.fail("these types do not go together");
  numerics::IntegerMmaForm form{types.a.bits, types.a.is_signed(), types.b.is_signed()};
  form.words = words_along(decoder, k, types.a);
  if (form.bits == 1) {
    form.takes_xor = decoder.require_one_of({"and", "xor"}) == 1;
    decoder.require_one_of({"popc"});
  } else {
    form.saturates = decoder.take("satfinite");
  }
  return
      [=](MmaMode, const MmaFactors& factors, MmaSums& sums) { integer_mma(form, factors, sums); };
}

Multiply float_multiply(Decoder& decoder, const Types& types, int k) {
  const bool is_fp8 = is_among(types.a, "e4m3 e5m2") && is_among(types.b, "e4m3 e5m2");
  const std::string_view allowed = is_fp8 || types.a == kF16 ? "f16 f32" : "f32";
  if (!types.a.is_float() || (!is_fp8 && types.a != types.b) || !is_among(types.c, allowed) ||
      !is_among(types.d, allowed))
    decoder.fail("these types do not go together");
  const numerics::MmaForm form{format_of(types.a), format_of(types.b), format_of(types.c),
                               format_of(types.d), words_along(decoder, k, types.a)};
  numerics::MmaForm split = form;
  if (k == 32) split.words_per_rounding = form.words / 2;
  return
      [=, multiply = numerics::best_mma()](MmaMode mode, const MmaFactors& factors, MmaSums& sums) {
        multiply(mode == MmaMode::kSplit16 ? split : form, factors, sums);
      };
}

Multiply multiply_of(Decoder& decoder, const Types& types, int k) {
  return (types.d.is_float() ? float_multiply : integer_multiply)(decoder, types, k);
}

template <std::size_t kTiles>
Action on_tiles(const Multiply& multiply, const std::array<Fragments, kTiles>& tiles) {
  return [=](Warp& warp) {
    // D may share registers with any operand, so nothing is written until all are read.
    std::array<MmaSums, kTiles> sums;
    for (std::size_t tile = 0; tile < kTiles; ++tile) {
      sums[tile] = gather_sums(warp, tiles[tile].c);
      multiply(warp.options().mma, gather_factors(warp, tiles[tile]), sums[tile]);
    }
    for (std::size_t tile = 0; tile < kTiles; ++tile) scatter_sums(warp, tiles[tile].d, sums[tile]);
  };
}

/// It is a chain of fused multiply-adds, each of which rounds.
Action double_mma(Decoder& decoder, int m, int k) {
  if (k > 16) decoder.fail("this shape is not supported for these types");
  for (int type = 0; type < 3; ++type) decoder.require_one_of({"f64"});
  const FloatRules rules{numerics::kBinary64, false, take_rounding(decoder)};
  const int halves = m / 8;
  const Fragments fragments{decoder.targets(0, m / 4), decoder.sources(1, kF64, halves * k / 4),
                            decoder.sources(2, kF64, k / 4), decoder.sources(3, kF64, m / 4)};
  return [=](Warp& warp) {
    std::array<Lanes, 4> sums;
    for (int element = 0; element < m / 4; ++element) {
      sums[element] = warp[fragments.c[element]];
      for (int lane = 0; lane < kWarpSize; ++lane) {
        const auto [row, column] = place_in_c(lane, element);
        Bits& total = sums[element][lane];
        for (int step = 0; step < k; ++step) {
          const Bits a = warp[fragments.a[step / 4 * halves + row / 8]][row % 8 * 4 + step % 4];
          const Bits b = warp[fragments.b[step / 4]][4 * column + step % 4];
          total = rules.write(
              sum(product(rules.read(a), rules.read(b)), rules.read(total), rules.rounding));
        }
      }
    }
    for (int element = 0; element < m / 4; ++element) warp[fragments.d[element]] = sums[element];
  };
}

/// Where the stored half of a sparse A belongs. Of each four units along k, a row has two.
struct Sparsity {
  int unit_bits = 16;  ///< A unit is half of a tf32, two elements of four bits, or else an element.
  int words = kMmaWords;  ///< Of a stored row.
  int selector = 0;
  Row metadata{};

  [[nodiscard]] int selectors() const { return unit_bits / words; }

  /// The unit of the whole row that a stored one is.
  int place(Warp& warp, int row, int unit) const {
    const int chunk = unit / 2;
    const bool is_short = words != kMmaWords;
    const int lane = unit_bits == 16 ? (is_short ? selector : 2 * selector + chunk / 4)
                                     : 2 * (is_short ? selector : chunk / 8) + row / 8;
    const int bit = unit_bits == 16 ? 16 * (row / 8) + 4 * (chunk % 4) : 4 * (chunk % 8);
    return 4 * chunk +
           static_cast<int>(warp[metadata][row % 8 * 4 + lane] >> (bit + 2 * (unit % 2)) & 3);
  }

  /// Gives `factors` those parts of B that this row of A meets.
  void pick(Warp& warp, const Rows& b, int row, MmaFactors& factors) const {
    const int packed = 32 / unit_bits;
    factors.b = {};
    for (int unit = 0; unit < words * packed; ++unit) {
      const int from = place(warp, row, unit);
      const int word = from / packed;
      for (int column = 0; column < numerics::kMmaColumns; ++column) {
        const Bits bits = warp[b[word / 4]][4 * column + word % 4] >> from % packed * unit_bits;
        factors.b[unit / packed][column] |= (bits & low_bits(unit_bits))
                                            << unit % packed * unit_bits;
      }
    }
  }
};

Action sparse_mma(Decoder& decoder, const Types& types, int k) {
  const Multiply multiply = multiply_of(decoder, types, k / 2);
  const int words = words_along(decoder, k / 2, types.a);
  const Fragments stored{decoder.targets(0, registers_of(types.d)),
                         decoder.sources(1, register_type(types.a), words / 2),
                         {},
                         decoder.sources(3, register_type(types.c), registers_of(types.c))};
  const Rows b = decoder.sources(2, register_type(types.b), words / 2);
  Sparsity sparsity{types.a.bits >= 16 ? 16 : 8, words, 0, decoder.source(4, kB32)};
  if (types.a.bits == 1 || decoder.integer(5) >= static_cast<std::uint64_t>(sparsity.selectors()))
    decoder.fail("this shape has no such selector");
  sparsity.selector = static_cast<int>(decoder.integer(5));
  return [=](Warp& warp) {
    MmaFactors factors = gather_factors(warp, stored);
    MmaSums sums = gather_sums(warp, stored.c);
    for (int row = 0; row < numerics::kMmaRows; ++row) {
      sparsity.pick(warp, b, row, factors);
      MmaSums own = sums;
      multiply(MmaMode::kExact, factors, own);
      sums[row] = own[row];
    }
    scatter_sums(warp, stored.d, sums);
  };
}

constexpr std::string_view kSumTypes = "f16 f32 s32";

}  // namespace

Action mma(Decoder& decoder) {
  if (decoder.take("m8n8k4")) {
    if (!decoder.take("f64")) decoder.fail("mma.m8n8k4 is not supported on f16, only on f64");
    for (const char* layout : {"row", "col"}) decoder.require_one_of({layout});
    return double_mma(decoder, 8, 4);
  }
  if (decoder.require_one_of({"row", "col"}) != 0 || !decoder.take("col"))
    decoder.fail("the layouts must be .row.col");
  const bool is_sparse = decoder.take_one_of({"sp", "sp::ordered_metadata"}).has_value();
  const std::optional<int> short_shape =
      is_sparse ? std::nullopt : decoder.take_one_of({"m8n8k16", "m8n8k32", "m8n8k128"});
  const int k = short_shape
                    ? std::array{16, 32, 128}[*short_shape]
                    : 4 << decoder.require_one_of({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32",
                                                   "m16n8k64", "m16n8k128", "m16n8k256"});
  if (!short_shape && !is_sparse && decoder.take("f64")) return double_mma(decoder, 16, k);
  constexpr std::string_view kFactorTypes = "f16 bf16 tf32 e4m3 e5m2 u8 s8 u4 s4 b1";
  const Types types{type_among(decoder, kSumTypes), type_among(decoder, kFactorTypes),
                    type_among(decoder, kFactorTypes), type_among(decoder, kSumTypes)};
  if (is_sparse) return sparse_mma(decoder, types, k);
  const Multiply multiply = multiply_of(decoder, types, k);
  const int words = words_along(decoder, k, types.a);
  if (types.c != types.d || (short_shape && (types.d.is_float() || words != 4)))
    decoder.fail("this shape is not supported for these types");
  const int share = short_shape ? 2 : 1;
  Fragments fragments{decoder.targets(0, registers_of(types.d) / share),
                      decoder.sources(1, register_type(types.a), words / 2 / share),
                      decoder.sources(2, register_type(types.b), words / 4),
                      decoder.sources(3, register_type(types.c), registers_of(types.c) / share)};
  if (short_shape) {
    // An m8n8 is the upper half of a tile.
    fragments.c.resize(4, decoder.constant(0));
    fragments.d.resize(4, decoder.target({syntax::Term::Kind::kName, "_"}));
  }
  return on_tiles<1>(multiply, {fragments});
}

Action wmma_multiply(Decoder& decoder) {
  using enum MatrixOperand;
  const WmmaShape shape = WmmaShape::take(decoder);
  // A fragment is the same whichever order it was loaded from.
  for (int factor = 0; factor < 2; ++factor) decoder.require_one_of({"row", "col"});
  // Factors of f16 go unnamed.
  const std::string_view factors = shape.k == 8 ? "tf32" : "bf16 u8 s8";
  Types types{type_among(decoder, kSumTypes), kF16, kF16, decoder.type()};
  if (is_among(types.c, factors)) {
    types = {types.d, types.c, type_among(decoder, factors), type_among(decoder, kSumTypes)};
  } else if (shape.k == 8) {
    decoder.fail("this shape is not supported for these types");
  }
  const auto sources = [&](std::size_t index, MatrixOperand operand, Type type) {
    return decoder.sources(index, register_type(type), shape.registers(operand, type));
  };
  Types of_tiles = types;
  if (shape.is_transposed()) std::swap(of_tiles.a, of_tiles.b);
  const Multiply multiply = multiply_of(decoder, of_tiles, shape.k);
  const Fragments all{decoder.targets(0, shape.registers(kSums, types.d)), sources(1, kA, types.a),
                      sources(2, kB, types.b), sources(3, kSums, types.c)};
  const auto tile = [&](int number) {
    const auto part = [&](const Rows& rows, MatrixOperand operand, Type type) {
      const int size = shape.elements_in_tile(operand) * type.bits / 32;
      const auto first = rows.begin() + number % shape.tiles(operand) * size;
      return Rows(first, first + size);
    };
    Fragments fragments{part(all.d, kSums, types.d), part(all.a, kA, types.a),
                        part(all.b, kB, types.b), part(all.c, kSums, types.c)};
    if (shape.is_transposed()) std::swap(fragments.a, fragments.b);
    return fragments;
  };
  return on_tiles<2>(multiply, {tile(0), tile(1)});
}

}  // namespace ktsim::ptx
