// The small formats by their definitions, and the arithmetic against the host's in every mode.
#include "isa/numerics/minifloat.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>

#include "isa/numerics/real_arithmetic.h"

namespace ktsim::numerics {
namespace {

using enum Rounding;

double value(FloatFormat format, std::uint64_t bits) { return to_double(decode(format, bits)); }

TEST(Minifloat, FormatsHaveTheirPublishedRanges) {
  EXPECT_EQ(value(kFloatE4m3, 0x7E), 448);
  EXPECT_EQ(value(kFloatE4m3, 0x81), -0x1p-9);
  EXPECT_TRUE(std::isnan(value(kFloatE4m3, 0xFF)));
  EXPECT_EQ(value(kFloatE5m2, 0x7B), 57344);
  EXPECT_EQ(value(kFloatE5m2, 0xFC), -INFINITY);
  EXPECT_EQ(value(kBinary16, 0x7BFF), 65504);
  EXPECT_EQ(value(kBinary16, 1), 0x1p-24);
  EXPECT_EQ(value(kBfloat16, 0x3FC0), 1.5);
  EXPECT_EQ(value(kTensorFloat, 0x3F80'2000 >> kTensorFloatPadding), 1 + 0x1p-10);
}

TEST(Minifloat, AMidpointGoesToTheNeighbourThatTheModeNames) {
  for (const FloatFormat format : {kFloatE4m3, kFloatE5m2, kBinary16, kBfloat16}) {
    for (std::uint64_t low = 0; low < format.largest(); ++low) {
      const double middle = (value(format, low) + value(format, low + 1)) / 2;
      const auto rounded = [&](double x, Rounding mode) {
        return round_to(format, to_real(x), mode);
      };
      const std::array got{rounded(value(format, low), kUp),
                           rounded(middle, kNearestEven),
                           rounded(std::nextafter(middle, 0), kNearestAway),
                           rounded(std::nextafter(middle, INFINITY), kNearestEven),
                           rounded(middle, kNearestAway),
                           rounded(middle, kTowardZero),
                           rounded(-middle, kDown) ^ format.sign(),
                           rounded(-middle, kUp) ^ format.sign()};
      ASSERT_EQ(got, (std::array{low, low + low % 2, low, low + 1, low + 1, low, low + 1, low}));
    }
  }
}

TEST(Minifloat, OverflowGivesInfinityUnlessItSaturates) {
  EXPECT_EQ(round_to(kBinary16, to_real(65520)), 0x7C00);
  EXPECT_EQ(round_to(kBinary16, to_real(-1e300), kUp), 0xFBFF);
  EXPECT_EQ(round_to(kBinary16, to_real(INFINITY), kTowardZero), 0x7C00);
  EXPECT_EQ(round_to(kFloatE4m3, to_real(465)), 0x7F);
  EXPECT_EQ(round_to(kFloatE4m3, to_real(-INFINITY), kNearestEven, true), 0xFE);
}

template <class Float, class Word>
void hold_against_host(FloatFormat format) {
  std::mt19937_64 random(1);
  // Edges and short significands make the ties and overflows that uniform bits never do.
  const auto operand = [&] {
    const std::uint64_t centre =
        std::array{std::uint64_t{0}, format.one(), format.one(), format.infinity()}[random() % 4];
    const std::uint64_t bits = random() % 4 == 0 ? random() : centre + (random() % 5 - 2);
    const std::uint64_t step = random() % 4;
    return static_cast<Word>((bits + (step << random() % (format.fraction_bits + 6))) ^
                             (random() & format.sign()));
  };
  for (const auto& [mode, host_mode] : {std::pair{kNearestEven, FE_TONEAREST},
                                        {kTowardZero, FE_TOWARDZERO},
                                        {kDown, FE_DOWNWARD},
                                        {kUp, FE_UPWARD}}) {
    for (int trial = 0; trial < 10'000; ++trial) {
      const std::array words{operand(), operand(), operand()};
      // Being volatile keeps the arithmetic between the two changes of mode.
      const volatile Float x = std::bit_cast<Float>(words[0]);
      const volatile Float y = std::bit_cast<Float>(words[1]);
      const volatile Float z = trial % 4 == 0 ? -x * y : std::bit_cast<Float>(words[2]);
      std::fesetround(host_mode);
      const volatile Float host[] = {x + y, x * y, x / y, std::sqrt(x), std::fma(x, y, z)};
      std::fesetround(FE_TONEAREST);
      const Real a = decode(format, words[0]);
      const Real b = decode(format, words[1]);
      const std::array ours{sum(a, b, mode), product(a, b), quotient(a, b), square_root(a),
                            sum(product(a, b), to_real(z), mode)};
      for (std::size_t index = 0; index < ours.size(); ++index) {
        const Float wanted = host[index];
        ASSERT_EQ(round_to(format, ours[index], mode),
                  std::isnan(wanted) ? format.nan() : std::bit_cast<Word>(wanted))
            << "operation " << index << ", mode " << host_mode << ", trial " << trial;
      }
    }
  }
}

TEST(RealArithmetic, MatchesTheHostsF32) { hold_against_host<float, std::uint32_t>(kBinary32); }
TEST(RealArithmetic, MatchesTheHostsF64) { hold_against_host<double, std::uint64_t>(kBinary64); }

}  // namespace
}  // namespace ktsim::numerics
