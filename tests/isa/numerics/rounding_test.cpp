// Rounding to nearest even, and the fp16 conversions built on it.
#include "isa/numerics/rounding.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "isa/numerics/fp16.h"

namespace ktsim::numerics {
namespace {

Narrowed narrow(float value) { return narrow_to_fp16(Lane{std::bit_cast<std::uint32_t>(value)}); }
float widened(int bits) {
  return std::bit_cast<float>(widen_fp16(Fp16{static_cast<std::uint16_t>(bits)}).bits);
}

TEST(Rounding, TiesGoToEvenUnlessSticky) {
  EXPECT_EQ(shift_right_rounded(0b100'10, 2), 0b100U);
  EXPECT_EQ(shift_right_rounded(0b101'10, 2), 0b110U);
  EXPECT_EQ(shift_right_rounded(0b100'10, 2, true), 0b101U);
  EXPECT_EQ(shift_right_rounded(0b100'01, 2, true), 0b100U);
}

TEST(Rounding, ACarryRaisesThePosition) {
  const Normalised rounded = normalise(0b1111'1, 4);
  EXPECT_EQ(rounded.significand, 0b1000U);
  EXPECT_EQ(rounded.position, 5);
}

TEST(Rounding, AShortValueIsExactWhateverWasLostBelowIt) {
  const Normalised rounded = normalise(0b11, 4, true);
  EXPECT_EQ(rounded.significand, 0b1100U);
  EXPECT_EQ(rounded.position, 1);
}

TEST(Fp16Conversion, WidensEveryFiniteValueExactly) {
  for (int bits = 0; bits < kFp16Infinity; ++bits) {
    const int field = bits >> 10;
    const double value =
        field == 0 ? std::ldexp(bits, -24) : std::ldexp(1024 + bits % 1024, field - 25);
    ASSERT_EQ(widened(bits), value);
    ASSERT_EQ(widened(bits | kFp16Sign), -value);
  }
}

TEST(Fp16Conversion, NarrowsToTheNearerNeighbourOrTheEvenOne) {
  for (int below = 0; below < kFp16Largest; ++below) {
    const float middle = (widened(below) + widened(below + 1)) / 2;
    ASSERT_EQ(narrow(widened(below)).value.bits, below);
    ASSERT_EQ(narrow(std::nextafter(middle, 0.0F)).value.bits, below);
    ASSERT_EQ(narrow(-middle).value.bits, kFp16Sign | (below + below % 2));
    ASSERT_EQ(narrow(std::nextafter(middle, INFINITY)).value.bits, below + 1);
  }
}

TEST(Fp16Conversion, OnlyAFiniteOverflowSaturates) {
  EXPECT_FALSE(narrow(65519.0F).saturated);
  EXPECT_TRUE(narrow(65520.0F).saturated);
  EXPECT_EQ(narrow(-1e30F).value.bits, 0xFBFF);
  EXPECT_FALSE(narrow(INFINITY).saturated);
  EXPECT_EQ(narrow(INFINITY).value.bits, 0x7C00);
}

TEST(Fp16Conversion, ANanKeepsItsSignAndPayloadAndLeavesQuiet) {
  const Lane wide = widen_fp16(Fp16{0xFC15});
  EXPECT_EQ(wide.bits, 0xFF82A000);
  EXPECT_EQ(narrow_to_fp16(wide).value.bits, 0xFE15);
}

}  // namespace
}  // namespace ktsim::numerics
