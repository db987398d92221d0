// The quantiser's scales and integers, and the product of two blocks.
#include "isa/numerics/mxfp7.h"

#include <gtest/gtest.h>

#include <cmath>

#include "isa/numerics/fp16.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

double scale_value(std::uint8_t scale) {
  return std::ldexp(scale_eighths(scale) / 8.0, scale_exponent(scale) - kScaleBias);
}
double fp16_value(Fp16 value) { return std::bit_cast<float>(widen_fp16(value).bits); }

TEST(Quantiser, ABlockOfZerosHasUnitScale) {
  std::array<std::uint16_t, kEntryLanes * kBlockLength> fp16{};
  fp16.fill(kFp16Sign);
  EXPECT_EQ(quantise_entry(std::as_bytes(std::span(fp16))), leading_entry(0, 0xA0));
}

TEST(Quantiser, EachLaneHasItsOwnScale) {
  std::array<std::uint16_t, kEntryLanes * kBlockLength> fp16{};
  fp16[5] = 0x53E0;                      // 63
  fp16[6] = 0xC100;                      // -2.5
  fp16[2 * kBlockLength + 31] = 0x3C00;  // 1
  const Entry entry = quantise_entry(std::as_bytes(std::span(fp16)));
  EXPECT_EQ(scale_value(entry.scales[0]), 1);
  EXPECT_EQ(entry.values[Entry::index(0, 5)], 63);
  EXPECT_EQ(entry.values[Entry::index(0, 6)], -3) << "a tie goes away from zero";
  EXPECT_EQ(scale_value(entry.scales[2]), 9.0 / 512);
  EXPECT_EQ(entry.values[Entry::index(2, 31)], 57);
}

TEST(Quantiser, ANormalPeakGetsTheSmallestScaleThatHoldsIt) {
  for (std::uint16_t bits = 0x400; bits < kFp16Infinity; ++bits) {
    const std::uint8_t scale = choose_scale({bits});
    const double peak = fp16_value({bits});
    ASSERT_LE(peak, kLargestQuantum * scale_value(scale));
    ASSERT_GT(peak, kLargestQuantum * scale_value(scale - 1));
    ASSERT_NEAR(quantise_element({bits}, scale), peak / scale_value(scale), 0.52);
  }
}

TEST(Quantiser, ASubnormalPeakKeepsItsMantissaUnderTheLowestExponent) {
  EXPECT_EQ(choose_scale({0x0180}), choose_scale({0x3E00}) & 7);
}

TEST(Quantiser, InfinityIsAnOrdinaryNumber) {
  const std::uint8_t scale = choose_scale({kFp16Infinity});
  EXPECT_EQ(scale_value(scale), 1152);
  EXPECT_EQ(quantise_element({0xFC00}, scale), -57);
}

TEST(Quantiser, TheReciprocalOfThirteenIsRoundedDown) {
  EXPECT_EQ(scale_reciprocal(13), 2520);
  for (const int eighths : {8, 9, 10, 11, 12, 14, 15}) {
    EXPECT_EQ(scale_reciprocal(eighths), std::lround(32768.0 / eighths));
  }
}

TEST(BlockProducts, AreTheExactDotProductsAtTheUnitAnchor) {
  Operands draw;
  for (int round = 0; round < 200; ++round) {
    const Entry a = draw.entry();
    const Entry b = draw.entry();
    const auto products = multiply_entries(a, b, kUnitAnchor);
    for (std::size_t element = 0; element < kLanes; ++element) {
      const std::size_t i = element / kEntryLanes;
      const std::size_t j = element % kEntryLanes;
      double sum = 0;
      for (std::size_t k = 0; k < kBlockLength; ++k) {
        sum += a.values[Entry::index(i, k)] * scale_value(a.scales[i]) *
               b.values[Entry::index(j, k)] * scale_value(b.scales[j]);
      }
      ASSERT_EQ(std::ldexp(products[element].value, products[element].exponent), sum);
    }
  }
}

}  // namespace
}  // namespace ktsim::numerics
