// The exact dot product, and each tuned multiply-accumulate against the plain one.
#include "isa/numerics/mma.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tests/isa/numerics/simd_targets.h"

namespace ktsim::numerics {
namespace {

std::uint32_t dot(double addend, std::initializer_list<std::pair<double, double>> products) {
  const auto in = [](FloatFormat format, double value) {
    return decode(format, round_to(format, to_real(value)));
  };
  std::vector<Real> a;
  std::vector<Real> b;
  for (const auto& [left, right] : products) {
    a.push_back(in(kBfloat16, left));
    b.push_back(in(kBfloat16, right));
  }
  return exact_dot(kBinary32, in(kBinary32, addend), a, b);
}

TEST(ExactDot, RoundsOnceHoweverFarApartItsTermsAre) {
  EXPECT_EQ(dot(1, {{0x1p127, 0x1p127}, {-0x1p127, 0x1p127}}), 0x3F80'0000);
  EXPECT_EQ(dot(1, {{0x1p-24, 1}}), 0x3F80'0000);
  EXPECT_EQ(dot(1, {{0x1p-24, 1}, {0x1p-133, 0x1p-133}}), 0x3F80'0001);
  EXPECT_EQ(dot(-1, {{0x3p-24, -1}, {0x1p-133, 0x1p-133}}), 0xBF80'0001);
  EXPECT_EQ(dot(0, {{0x1p127, 2}}), 0x7F80'0000);
}

TEST(ExactDot, ZerosInfinitiesAndNansFollowIeee) {
  EXPECT_EQ(dot(-0.0, {{0, -1}}), 0x8000'0000);
  EXPECT_EQ(dot(-1, {{1, 1}}), 0);
  EXPECT_EQ(dot(1, {{-INFINITY, 1}}), 0xFF80'0000);
  EXPECT_EQ(dot(INFINITY, {{-INFINITY, 1}}), kBinary32.nan());
  EXPECT_EQ(dot(1, {{INFINITY, 0}}), kBinary32.nan());
}

/// Elements within some binades of each other, so that the tuned path takes them, and now and then
/// zeros, infinities and NaNs.
class Elements {
 public:
  Elements(std::mt19937& random, FloatFormat format)
      : random_(random),
        format_(format),
        range_(std::min(format.least_normal() << random() % 6, format.largest())),
        least_(std::array{std::uint64_t{0}, format.largest() + 1 - range_,
                          std::min(format.one(), format.largest() - range_),
                          random() % (format.largest() + 1 - range_)}[random() % 4]),
        oddness_(std::array{1, 3, 100, 1 << 30, 1 << 30, 1 << 30}[random() % 6]) {}

  std::uint32_t next() {
    const std::uint64_t odd = oddness_ < 100       ? 0
                              : random_() % 2 != 0 ? format_.infinity()
                                                   : format_.nan();
    const std::uint64_t magnitude = random_() % oddness_ == 0 ? odd : least_ + random_() % range_;
    return static_cast<std::uint32_t>(magnitude | (random_() & format_.sign()));
  }
  std::uint32_t word() {
    std::uint32_t packed = 0;
    for (int element = 0; element < packed_in_word(format_); ++element)
      packed |= next() << shift_in_word(format_, element);
    return packed;
  }

 private:
  std::mt19937& random_;
  FloatFormat format_;
  std::uint64_t range_;
  std::uint64_t least_;
  int oddness_;
};

TEST(TunedMma, GivesThePlainBitsOnEveryTarget) {
  std::mt19937 random(1);
  const std::vector<MmaForm> forms{{kFloatE4m3, kFloatE4m3, kBinary16, kBinary16},
                                   {kFloatE4m3, kFloatE4m3, kBinary16, kBinary16, 8, 4},
                                   {kFloatE4m3, kFloatE4m3, kBinary16, kBinary16, 4},
                                   {kFloatE4m3, kFloatE4m3, kBinary32, kBinary32, 8, 4},
                                   {kFloatE4m3, kFloatE5m2, kBinary16, kBinary16, 8, 4},
                                   {kFloatE5m2, kFloatE5m2, kBinary32, kBinary32},
                                   {kBinary16, kBinary16, kBinary16, kBinary16},
                                   {kBinary16, kBinary16, kBinary32, kBinary16},
                                   {kBinary16, kBinary16, kBinary16, kBinary32, 4},
                                   {kBfloat16, kBfloat16, kBinary32, kBinary32},
                                   {kTensorFloat, kTensorFloat, kBinary32, kBinary32}};
  for (std::size_t trial = 0; trial < 200 * forms.size(); ++trial) {
    const MmaForm& form = forms[trial % forms.size()];
    Elements a(random, form.a);
    Elements b(random, form.b);
    Elements c(random, form.c);
    MmaFactors factors{};
    for (int word = 0; word < form.words; ++word) {
      for (auto& row : factors.a) row[word] = a.word();
      for (std::uint32_t& each : factors.b[word]) each = b.word();
    }
    MmaSums addends;
    for (auto& row : addends) std::ranges::generate(row, [&] { return c.word(); });
    MmaSums plain = addends;
    plain_mma(form, factors, plain);
    for (const std::int64_t target : simd_targets()) {
      MmaSums tuned = addends;
      on_target(target, best_mma)(form, factors, tuned);
      ASSERT_EQ(tuned, plain) << hwy::TargetName(target) << ", trial " << trial;
    }
  }
}

}  // namespace
}  // namespace ktsim::numerics
