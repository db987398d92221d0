// The fitted tables, and the accuracy and special cases of the four functions.
#include "isa/numerics/transcendentals.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "isa/machine/errata.h"
#include "isa/numerics/segments.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

using Sums = std::array<int, 3>;

template <std::size_t kRows>
Sums column_sums(const Parabolas<kRows>& table) {
  const auto sum = [](const auto& column) { return std::reduce(column.begin(), column.end()); };
  return {sum(table.c0), sum(table.c1), sum(table.c2)};
}

double exp2_of(float x, const Errata& errata = {}) { return real(lane_exp2(e8m15(x), errata)); }

TEST(Transcendentals, TheFittedTablesSumAsTheHardwaresDo) {
  EXPECT_EQ(column_sums(segment_tables().exp2), (Sums{14331986, 16595431, 2907233}));
  EXPECT_EQ(column_sums(segment_tables().log2), (Sums{18173798, 16966111, -3025284}));
  EXPECT_EQ(column_sums(segment_tables().inv), (Sums{23522338, -8584881, 3145129}));
  EXPECT_EQ(column_sums(segment_tables().rsqrt), (Sums{47716782, -8533051, 2314008}));
}

TEST(Transcendentals, AreExactAtPowersOfTwo) {
  for (int n = -63; n < 64; ++n) {
    const float power = std::ldexp(1.0F, n);
    EXPECT_EQ(exp2_of(static_cast<float>(n)), power);
    EXPECT_EQ(real(lane_log2(e8m15(power))), n);
    EXPECT_EQ(real(lane_inv(e8m15(-power))), -1 / power);
    EXPECT_EQ(real(lane_rsqrt(e8m15(power * power))), 1 / power);
  }
}

TEST(Transcendentals, AreWithinOneUlp) {
  const auto ulp = [](double value) { return std::ldexp(1.0, std::ilogb(value) - 15); };
  for (std::uint32_t bits = e8m15(2).bits; bits < e8m15(8).bits; ++bits) {
    const double x = real({bits});
    ASSERT_NEAR(real(lane_exp2(negated({bits}), {})), std::exp2(-x), ulp(std::exp2(-x)));
    ASSERT_NEAR(real(lane_log2({bits})), std::log2(x), ulp(std::log2(x)));
    ASSERT_NEAR(real(lane_inv({bits})), 1 / x, ulp(1 / x));
    ASSERT_NEAR(real(lane_rsqrt({bits})), 1 / std::sqrt(x), ulp(1 / std::sqrt(x)));
  }
}

TEST(Transcendentals, Exp2WrapsOnlyWithTheErratum) {
  EXPECT_EQ(exp2_of(-200), 0x1p56);
  EXPECT_EQ(exp2_of(200), 0x1p-56);
  EXPECT_EQ(exp2_of(256), INFINITY);
  EXPECT_EQ(exp2_of(-256), 0);
  EXPECT_EQ(exp2_of(-200, Errata::none()), 0);
  EXPECT_EQ(exp2_of(128, Errata::none()), INFINITY);
}

TEST(Transcendentals, HaveTheirSpecialCases) {
  const E8M15 minus_zero = negated(kE8M15Zero);
  EXPECT_EQ(lane_exp2({77}, {}), kE8M15One);
  EXPECT_EQ(lane_exp2(negated(kE8M15Infinity), {}), kE8M15Zero);
  EXPECT_EQ(lane_log2(minus_zero), negated(kE8M15Infinity));
  EXPECT_EQ(lane_log2(e8m15(-1)), kE8M15Nan);
  EXPECT_EQ(lane_inv(minus_zero), negated(kE8M15Infinity));
  EXPECT_EQ(lane_inv(negated(kE8M15Infinity)), minus_zero);
  EXPECT_EQ(lane_rsqrt(minus_zero), kE8M15Infinity);
  EXPECT_EQ(lane_rsqrt(kE8M15Infinity), kE8M15Zero);
}

}  // namespace
}  // namespace ktsim::numerics
