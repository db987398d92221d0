// The matrix instructions, against products of small whole numbers worked out on the host.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "isa/ptx/instructions/float_rules.h"
#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using Words = std::vector<std::uint32_t>;

struct Matrix {
  int rows;
  int columns;
  Type type;
  std::vector<int> values = std::vector<int>(rows * columns);

  int& at(int row, int column) { return values[row * columns + column]; }

  /// Packed into 4 KiB, by rows or by columns.
  Words words(bool by_columns = false) {
    Words all(1024);
    for (int index = 0; index < rows * columns; ++index) {
      const int value = by_columns ? at(index % rows, index / rows) : values[index];
      const Type stored = type.kind == Type::Kind::kTf32 ? kF32 : type;
      const std::uint64_t code = type.is_float()
                                     ? round_to(format_of(stored), numerics::to_real(value))
                                     : value & type.mask();
      all[index * type.bits / 32] |= code << index * type.bits % 32;
    }
    return all;
  }
};

/// `D = A * B + C`, which every type holds exactly.
struct Product {
  Product(int m, int n, int k, const std::array<std::string, 4>& types)
      : d{m, n, *type_named(types[0])},
        a{m, k, *type_named(types[1])},
        b{k, n, *type_named(types[2])},
        c{m, n, *type_named(types[3])} {
    std::mt19937 random(m + k);
    for (Matrix* matrix : {&a, &b, &c}) {
      const Type type = matrix->type;
      for (int& value : matrix->values) {
        value =
            static_cast<int>(type.is_float() ? random() % 9 - 4 : type.extend(random() % 0x1'0000));
      }
    }
    for (int row = 0; row < m; ++row) {
      for (int column = 0; column < n; ++column) {
        d.at(row, column) = c.at(row, column);
        for (int i = 0; i < k; ++i) d.at(row, column) += a.at(row, i) * b.at(i, column);
      }
    }
  }

  /// A, B and C lie 4 KiB apart.
  Words result_of(const std::string& body, bool a_by_columns, bool b_by_columns,
                  bool c_by_columns) {
    Words in;
    for (const Words& part : {a.words(a_by_columns), b.words(b_by_columns), c.words(c_by_columns)})
      in.insert(in.end(), part.begin(), part.end());
    Bench bench(body);
    bench.put(in);
    EXPECT_TRUE(bench.run().findings.empty());
    return bench.out(1024);
  }

  Matrix d, a, b, c;
};

std::string registers(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return fmt::format("{{%r{}}}", fmt::join(numbers, ", %r"));
}

/// Each lane fetches its own fragments. B is stored by columns.
void check_mma(int m, int k, const std::array<std::string, 4>& types, const char* suffix = "") {
  Product product(m, 8, k, types);
  const int line = k * product.a.type.bits / 8;
  const int pair = product.c.type.bits / 16;
  const int halves = m / 8;
  std::string body = fmt::format(
      "shr.u32 %r60, %t, 2; and.b32 %r61, %t, 3; mad.wide.u32 %rd0, %r60, {}, %in;"
      "mad.wide.u32 %rd0, %r61, 4, %rd0; mad.wide.u32 %rd1, %t, {}, %in;"
      "mad.wide.u32 %rd2, %t, {}, %out;",
      line, 4 * pair, 4 * pair);
  for (int i = 0; i < halves * line / 16; ++i)
    body += fmt::format("ld.b32 %r{}, [%rd0+{}];", i, i % halves * 8 * line + i / halves * 16);
  for (int i = 0; i < line / 16; ++i)
    body += fmt::format("ld.b32 %r{}, [%rd0+{}];", 10 + i, 4096 + 16 * i);
  std::string stores;
  for (int i = 0; i < halves * pair; ++i) {
    const int offset = i / pair * 128 * pair + i % pair * 4;
    body += fmt::format("ld.b32 %r{}, [%rd1+{}];", 20 + i, 8192 + offset);
    stores += fmt::format("st.b32 [%rd2+{}], %r{};", offset, i);
  }
  // D overwrites A.
  const std::string mma = fmt::format("mma.sync.aligned.m{}n8k{}.row.col.{}{} {}, {}, {}, {};", m,
                                      k, fmt::join(types, "."), suffix, registers(0, halves * pair),
                                      registers(0, halves * line / 16), registers(10, line / 16),
                                      registers(20, halves * pair));
  EXPECT_EQ(product.result_of(body + mma + stores, false, true, false), product.d.words()) << mma;
}

TEST(PtxMatrix, AnMmaMultipliesInEveryShapeAndType) {
  for (const std::string sums : {"f16", "f32"}) {
    for (const int k : {8, 16}) {
      check_mma(16, k, {sums, "f16", "f16", sums});
      check_mma(16, 2 * k, {sums, "e4m3", "e4m3", sums});
      check_mma(16, 2 * k, {sums, "e5m2", "e4m3", sums});
    }
  }
  for (const int k : {4, 8}) {
    check_mma(16, k, {"f32", "tf32", "tf32", "f32"});
    check_mma(16, 2 * k, {"f32", "bf16", "bf16", "f32"});
  }
  for (const auto& [m, k] : {std::pair{8, 16}, {16, 16}, {16, 32}}) {
    check_mma(m, k, {"s32", "s8", "u8", "s32"});
    check_mma(m, 2 * k, {"s32", "u4", "s4", "s32"}, ".satfinite");
    check_mma(m, 8 * k, {"s32", "b1", "b1", "s32"}, ".and.popc");
  }
}

TEST(PtxMatrix, IntegerSumsWrapSaturateOrCountDifferences) {
  const auto sum = [](const std::string& form) {
    return r0_after("mma.sync.aligned.row.col." + form + " {%r0, %r1}, {-1}, {3}, {0x7FFFFF80, 0};",
                    32);
  };
  EXPECT_THAT(sum("m8n8k16.s32.u8.u8.s32"), Each(0x7FFF'FF80U + 4 * 255 * 3));
  EXPECT_THAT(sum("m8n8k16.satfinite.s32.u8.u8.s32"), Each(0x7FFF'FFFF));
  EXPECT_THAT(sum("m8n8k128.s32.b1.b1.s32.xor.popc"), Each(0x7FFF'FF80 + 4 * 30));
}

TEST(PtxMatrix, AnMmaOfDoublesRoundsAtEachStep) {
  const std::string mma = "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64";
  const auto got = r0_after("cvt.rn.f64.u32 %fd0, %t;" + mma +
                                " {%fd0, %fd1}, {%fd0}, {%fd0}, {0.0, 1.0};"
                                "cvt.rni.u32.f64 %r0, %fd1;",
                            32);
  // Row 1 and column 5.
  EXPECT_EQ(got.at(6), 1 + 4 * 20 + 5 * 21 + 6 * 22 + 7 * 23);
  EXPECT_THAT(
      r0_after(mma + ".rp {%fd0, %fd1}, {1e-20}, {1.0}, {1.0, 1.0}; mov.b64 {%r0, _}, %fd0;", 32),
      Each(4));
}

TEST(PtxMatrix, Split16RoundsHalfwayThroughAK32) {
  // Each half adds 1 to 2048, where f16 counts in twos.
  const auto sums = [](const std::string& form, const std::string& one, MmaMode mode) {
    Bench bench("and.b32 %r1, %t, 3; setp.eq.u32 %p0, %r1, 0; selp.b32 %r1, " + one +
                ", 0, %p0; mma.sync.aligned.row.col." + form +
                " {%r0, %r2}, {%r1, %r1, %r1, %r1}, {%r1, %r1}, {0x68006800, 0};" + kStoreR0);
    bench.run({.mma = mode});
    return bench.out(32);
  };
  EXPECT_THAT(sums("m16n8k32.f16.e4m3.e4m3.f16", "0x38", MmaMode::kExact), Each(0x6801'6801));
  EXPECT_THAT(sums("m16n8k32.f16.e4m3.e4m3.f16", "0x38", MmaMode::kSplit16), Each(0x6800'6800));
  EXPECT_THAT(sums("m16n8k16.f16.f16.f16.f16", "0x3C00", MmaMode::kSplit16), Each(0x6801'6801));
}

/// `counts` are the registers of A and B. The loads leave their strides out.
void check_wmma(int m, int k, const std::array<std::string, 4>& types, std::array<int, 2> counts) {
  const int n = 256 / m;
  Product product(m, n, k, types);
  const std::string common = fmt::format("sync.aligned.m{}n{}k{}", m, n, k);
  const std::array operands{registers(30, product.d.type.bits / 4), registers(0, counts[0]),
                            registers(10, counts[1]), registers(20, product.c.type.bits / 4)};
  for (const int orders : {0b0000, 0b0011, 0b0101, 0b1110}) {
    const auto by_columns = [&](int operand) { return (orders >> operand & 1) != 0; };
    const auto order = [&](int operand) { return by_columns(operand) ? "col" : "row"; };
    std::string body;
    for (const int i : {1, 2, 3}) {
      body += fmt::format("wmma.load.{}.{}.{}.{} {}, [%in+{}];", "dabc"[i], common, order(i),
                          types[i], operands[i], 4096 * (i - 1));
    }
    body += fmt::format(
        "wmma.mma.{}.{}.{}.{} {}; wmma.store.d.{}.{}.global.{} [%out], {}, {};", common, order(1),
        order(2),
        types[1] == "f16" ? types[0] + "." + types[3] : fmt::to_string(fmt::join(types, ".")),
        fmt::join(operands, ","), common, order(0), types[0], operands[0], by_columns(0) ? m : n);
    EXPECT_EQ(product.result_of(body, by_columns(1), by_columns(2), by_columns(3)),
              product.d.words(by_columns(0)))
        << body;
  }
}

TEST(PtxMatrix, AWmmaMultipliesInEveryShapeTypeAndOrder) {
  for (const int m : {8, 16, 32}) {
    check_wmma(m, 16, {"f16", "f16", "f16", "f32"}, {8, 8});
    check_wmma(m, 16, {"f32", "f16", "f16", "f16"}, {8, 8});
    check_wmma(m, 16, {"f32", "bf16", "bf16", "f32"}, {m / 4, 64 / m});
    check_wmma(m, 16, {"s32", "s8", "u8", "s32"}, {m / 8, 32 / m});
  }
  check_wmma(16, 8, {"f32", "tf32", "tf32", "f32"}, {4, 4});
}

/// What `%r0` up to `%r7` hold in a lane, where each two bytes of the input hold their own index.
Words lane_after(const std::string& body, int lane) {
  Bench bench(body + "mad.wide.u32 %rd0, %t, 32, %out; st.v8.b32 [%rd0], " + registers(0, 8) + ";");
  std::vector<std::uint16_t> indices(1024);
  std::iota(indices.begin(), indices.end(), 0);
  bench.put(indices);
  EXPECT_TRUE(bench.run().findings.empty());
  const Words all = bench.out(8 * (lane + 1));
  return {all.end() - 8, all.end()};
}

TEST(PtxMatrix, AWmmaFragmentIsThatOfTwoMmas) {
  const std::string rest = ".sync.aligned.row.m16n16k16.f16 " + registers(0, 8) + ", [%in], 32;";
  EXPECT_EQ(lane_after("wmma.load.a" + rest, 6),
            (Words{0x25'0024, 0x125'0124, 0x2D'002C, 0x12D'012C, 0x25'0024, 0x125'0124, 0x2D'002C,
                   0x12D'012C}));
  EXPECT_EQ(lane_after("wmma.load.b" + rest, 6),
            (Words{0xA1'0081, 0x1A1'0181, 0xA9'0089, 0x1A9'0189, 0xA1'0081, 0x1A1'0181, 0xA9'0089,
                   0x1A9'0189}));
}

TEST(PtxMatrix, LdmatrixTakesARowFromEachLaneAndMovmatrixTransposes) {
  // Lane i names row 31 - i, and the lanes that name no row may hold any address.
  const std::string body = R"(.shared .align 16 .b8 s[512]; mad.wide.u32 %rd0, %t, 16, %in;
      ld.v4.b32 {%r0, %r1, %r2, %r3}, [%rd0]; shl.b32 %r9, %t, 4;
      st.shared.v4.b32 [%r9], {%r0, %r1, %r2, %r3}; bar.warp.sync -1; sub.u32 %r9, 496, %r9;
      ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r0, %r1, %r2, %r3}, [%r9];
      setp.ge.u32 %p0, %t, 16; @%p0 mov.u32 %r9, -1;
      ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r4, %r5}, [%r9];
      ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r6}, [%r9];
      movmatrix.sync.aligned.m8n8.trans.b16 %r7, %r0;)";
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const auto plain = [&](int matrix) {
      return (8 * (31 - 8 * matrix - lane / 4) + lane % 4 * 2) * 0x1'0001 + 0x1'0000;
    };
    const auto transposed = [&](int matrix) {
      return (8 * (31 - 8 * matrix - lane % 4 * 2) + lane / 4) * 0x1'0001 - 0x8'0000;
    };
    ASSERT_EQ(lane_after(body, static_cast<int>(lane)),
              (Words{plain(0), plain(1), plain(2), plain(3), transposed(0), transposed(1), plain(0),
                     transposed(0)}));
  }
}

TEST(PtxMatrix, APartialWarpAndAFormThatDoesNotExistAreRefused) {
  EXPECT_THAT(only_finding("movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0;", 31).message,
              HasSubstr("only 31 do"));
  for (const std::string form :
       {"m16n8k32.row.col.f32.f16.f16.f32", "m16n8k16.row.col.f16.bf16.bf16.f16",
        "m16n8k16.row.col.f32.f16.bf16.f32", "m16n8k16.row.col.f32.s8.s8.f32",
        "m16n8k32.row.col.s32.s8.s4.s32", "m8n8k16.row.col.f32.e4m3.e4m3.f32"})
    EXPECT_THAT(refusal("mma.sync.aligned." + form + " %r0, %r0, %r0, %r0;"),
                HasSubstr("these types"));
}

/// Holds `mma.sp` against the product of the whole matrix. `meta(row, chunk)` gives the lane of the
/// row's group and the bit that describe four units.
void check_sparse(int k, const std::array<std::string, 4>& types, int selector,
                  const std::function<std::pair<int, int>(int, int)>& meta) {
  Product product(16, 8, k, types);
  const int bits = product.a.type.bits;
  const int chunk_size = bits == 32 ? 2 : bits == 4 ? 8 : 4;
  const int run = bits == 4 ? 2 : 1;
  Matrix stored{16, k / 2, product.a.type, {}};
  Words metadata(kWarpSize, UINT32_MAX);
  std::mt19937 random(k);
  product.d.values = product.c.values;
  for (int row = 0; row < 16; ++row) {
    for (int chunk = 0; chunk < k / chunk_size; ++chunk) {
      const std::uint32_t code =
          std::array{0x4, 0xE, 0x8, 0x9, 0xC, 0xD}[random() % (bits == 32 ? 2 : 6)];
      const auto [lane, bit] = meta(row, chunk);
      metadata[row % 8 * 4 + lane] ^= (code ^ 0xF) << bit;
      for (int kept = 0; kept < chunk_size / 2; ++kept) {
        const int unit = static_cast<int>(code >> 2 * (kept / run) & 3);
        const int column = chunk * chunk_size + (bits == 32 ? unit / 2 : unit * run + kept % run);
        stored.values.push_back(product.a.at(row, column));
        for (int n = 0; n < 8; ++n)
          product.d.at(row, n) += stored.values.back() * product.b.at(column, n);
      }
    }
  }
  const int line = k * bits / 16;
  std::string body = fmt::format(
      "shr.u32 %r60, %t, 2; and.b32 %r61, %t, 3; mad.wide.u32 %rd3, %r61, 4, %in; mad.wide.u32 "
      "%rd0, %r60, {}, %rd3;"
      "mad.wide.u32 %rd1, %r60, {}, %rd3; mad.wide.u32 %rd2, %t, 8, %in; mad.wide.u32 %rd4, %t, 4, "
      "%in; ld.b32 %r30, [%rd4+12288];"
      "ld.v2.b32 {{%r20, %r21}}, [%rd2+8192]; ld.v2.b32 {{%r22, %r23}}, [%rd2+8448];",
      line, 2 * line);
  for (int i = 0; i < line / 8; ++i)
    body += fmt::format("ld.b32 %r{}, [%rd0+{}]; ld.b32 %r{}, [%rd1+{}];", i,
                        i % 2 * 8 * line + i / 2 * 16, 10 + i, 4096 + 16 * i);
  body += fmt::format(
      "mma.sp.sync.aligned.m16n8k{0}.row.col.{1} {2}, {3}, {4}, {2}, %r30, {5};"
      "mad.wide.u32 %rd2, %t, 8, %out; st.v2.b32 [%rd2], {{%r20, %r21}}; st.v2.b32 [%rd2+256], "
      "{{%r22, %r23}};",
      k, fmt::join(types, "."), registers(20, 4), registers(0, line / 8), registers(10, line / 8),
      selector);
  Words in;
  for (const Words& part : {stored.words(), product.b.words(true), product.c.words(), metadata})
    in.insert(in.end(), part.begin(), part.end());
  Bench bench(body);
  bench.put(in);
  EXPECT_TRUE(bench.run().findings.empty());
  EXPECT_EQ(bench.out(1024), product.d.words()) << types[1] << " " << k;
}

TEST(PtxMatrix, ASparseProductIsThatOfTheWholeMatrix) {
  const auto one_lane = [](int row, int chunk) { return std::pair(3, row / 8 * 16 + 4 * chunk); };
  const auto two_lanes = [](int row, int chunk) {
    return std::pair(2 + chunk / 4, row / 8 * 16 + chunk % 4 * 4);
  };
  const auto lane_for_row = [](int row, int chunk) { return std::pair(2 + row / 8, 4 * chunk); };
  const auto all_lanes = [](int row, int chunk) {
    return std::pair(chunk / 8 * 2 + row / 8, chunk % 8 * 4);
  };
  check_sparse(16, {"f32", "f16", "f16", "f32"}, 3, one_lane);
  check_sparse(32, {"f32", "bf16", "bf16", "f32"}, 1, two_lanes);
  check_sparse(8, {"f32", "tf32", "tf32", "f32"}, 3, one_lane);
  check_sparse(32, {"s32", "s8", "u8", "s32"}, 1, lane_for_row);
  check_sparse(64, {"f32", "e4m3", "e5m2", "f32"}, 0, all_lanes);
  check_sparse(128, {"s32", "u4", "s4", "s32"}, 0, all_lanes);
}

TEST(PtxMatrix, DoublesTakeTheWideShapesToo) {
  // A is 1 in its upper rows and 2 in its lower, and then ten times that. B is the lane's column.
  EXPECT_THAT(r0_after(R"(shr.u32 %r1, %t, 2; cvt.rn.f64.u32 %fd4, %r1;
      mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%fd0, %fd1, %fd2, %fd3}, {1.0, 2.0, 10.0, 20.0}, {%fd4, 1.0}, {0.0, 0.0, 0.0, 0.5};
      add.f64 %fd3, %fd3, %fd3; cvt.rni.u32.f64 %r0, %fd3; and.b32 %r1, %t, 3; mad.lo.s32 %r0, %r1, -32, %r0;)",
                       32),
              Each(16 + 160 + 1));
}

}  // namespace
}  // namespace ktsim::ptx::test
