// A lane's multiply-add, selections, compares and fp32 conversions.
#include "isa/numerics/alu.h"

#include <gtest/gtest.h>

#include <cmath>

#include "isa/machine/errata.h"
#include "isa/numerics/reference.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

constexpr std::uint32_t kOne = kE8M15One.bits;
constexpr std::uint32_t kMinusZero = kE8M15Sign;
constexpr std::uint32_t kInfinity = kE8M15Infinity.bits;
constexpr std::uint32_t kNan = kE8M15Nan.bits;

std::uint32_t alu(LaneOp op, std::uint32_t a, std::uint32_t b, std::uint32_t c,
                  const Errata& errata = {}) {
  return alu_result(op, {a}, {b}, {c}, errata).bits;
}

TEST(Alu, AProductsTieGoesAwayFromZeroOnlyWithTheErratum) {
  EXPECT_EQ(alu(LaneOp::kMul, 0x3F8003, 0x3FC000, 0), 0x3FC005U);
  EXPECT_EQ(alu(LaneOp::kFnma, 0x3F8003, 0x3FC000, 0), 0xBFC005U);
  EXPECT_EQ(alu(LaneOp::kMul, 0x3F8003, 0x3FC000, 0, Errata::none()), 0x3FC004U);
}

TEST(Alu, WithoutErrataLikeSignsAreCorrectlyRounded) {
  Operands draw;
  const auto positive = [&] {
    return E8M15{static_cast<std::uint32_t>(draw.between(120, 134)) << 15 | draw.fraction(15)};
  };
  for (int round = 0; round < 50'000; ++round) {
    const E8M15 a = positive();
    const E8M15 b = positive();
    const E8M15 c = draw.one_in(4) ? kE8M15Zero : positive();
    ASSERT_EQ(real(fused_multiply_add(a, b, c, Errata::none())),
              round_significand(real(a) * real(b) + real(c), 16));
  }
}

TEST(Alu, LostBitsNeverBorrow) {
  // Half an ulp and a little more, of which alignment drops the little more.
  EXPECT_EQ(real({alu(LaneOp::kSub, e8m15(1.5F).bits, 0, e8m15(0x1.0002p-16F).bits)}), 1.5);
}

TEST(Alu, AProductFarBelowTheAddendIsDropped) {
  // Correctly rounded, 1 - 1.125 * 2^-17 would be the value below 1.
  EXPECT_EQ(alu(LaneOp::kFnma, e8m15(0x1.8p-9F).bits, e8m15(0x1.8p-9F).bits, kOne), kOne);
}

TEST(Alu, ZerosTakeTheAddendsSign) {
  EXPECT_EQ(alu(LaneOp::kMov, kMinusZero, 0, 0), 0U);
  EXPECT_EQ(alu(LaneOp::kMul, kMinusZero, kOne, 0), 0U);
  EXPECT_EQ(alu(LaneOp::kAdd, 0, 0, kMinusZero), kMinusZero);
  EXPECT_EQ(alu(LaneOp::kSub, kOne, 0, kOne), 0U);
}

TEST(Alu, OverflowAndUnderflowKeepTheirSign) {
  EXPECT_EQ(alu(LaneOp::kMul, 0xFF0000, 0x400000, 0), kMinusZero | kInfinity);
  EXPECT_EQ(alu(LaneOp::kMul, 0x808000, 0x3F0000, 0), kMinusZero);
}

TEST(Alu, InvalidOperationsGiveTheOneNan) {
  EXPECT_EQ(alu(LaneOp::kMov, 0xFF8001, 0, 0), kNan);
  EXPECT_EQ(alu(LaneOp::kMul, kInfinity, 5, 0), kNan);
  EXPECT_EQ(alu(LaneOp::kSub, kInfinity, 0, kInfinity), kNan);
  EXPECT_EQ(alu(LaneOp::kAdd, kInfinity, kNan, kInfinity), kInfinity);
}

TEST(Alu, RawIntegersCompareAndSelectButComputeAsZero) {
  EXPECT_EQ(alu(LaneOp::kCmpLt, 3, 5, 0), kOne);
  EXPECT_EQ(alu(LaneOp::kCmpEq, 3, 0, 0), 0U);
  EXPECT_EQ(alu(LaneOp::kSel, kOne, 0, 3), kOne);
  EXPECT_EQ(alu(LaneOp::kSel, kOne, 0, kMinusZero), 0U);
  EXPECT_EQ(alu(LaneOp::kMax, 3, 5, 0), 0U);
}

TEST(Alu, ZerosAreEqualAndNansUnordered) {
  EXPECT_TRUE(alu_predicate(LaneOp::kCmpEq, {kMinusZero}, {0}));
  EXPECT_FALSE(alu_predicate(LaneOp::kCmpLt, {kMinusZero}, {0}));
  EXPECT_TRUE(alu_predicate(LaneOp::kCmpGt, e8m15(-1), e8m15(-2)));
  EXPECT_FALSE(alu_predicate(LaneOp::kCmpEq, {kNan}, {kNan}));
  EXPECT_EQ(alu(LaneOp::kFoldMax, kOne, kNan, 0), kOne);
  EXPECT_EQ(alu(LaneOp::kFoldMax, kNan, kOne, 0), kNan);
}

TEST(Fp32Conversion, RoundsToEvenAndFlushesSubnormals) {
  EXPECT_EQ(round_fp32(0x3F80'0080).bits, 0x3F8000U);
  EXPECT_EQ(round_fp32(0x3F80'0180).bits, 0x3F8002U);
  EXPECT_EQ(round_fp32(0x7F7F'FF80).bits, kInfinity);
  EXPECT_EQ(round_fp32(0x807F'FFFF).bits, kMinusZero);
  EXPECT_EQ(round_fp32(0xFF80'0001).bits, 0xFFC000U);
  EXPECT_EQ(to_fp32({0x800123}), 0x8000'0000U);
}

}  // namespace
}  // namespace ktsim::numerics
