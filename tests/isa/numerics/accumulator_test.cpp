// The accumulator's roundings and limits, the pumped merge, and a cluster's datapath as a whole.
#include "isa/numerics/accumulator.h"

#include <gtest/gtest.h>

#include <cmath>

#include "isa/machine/errata.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/pump.h"
#include "isa/numerics/reference.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

constexpr float kUlp = 0x1p-14F;
constexpr float kLargest = (2 - kUlp) * 0x1p64F;

float sum(float a, float b) {
  return to_float(add_accumulators(to_accumulator(a), to_accumulator(b)));
}
int drained(float value) { return drain_to_fp16(to_accumulator(value)).bits; }

TEST(Accumulator, ATermIsRoundedToFifteenBits) {
  EXPECT_EQ(to_float(round_term({0x8001, -15})), 1);
  EXPECT_EQ(to_float(round_term({-0x8003, -15})), -1 - 2 * kUlp);
  EXPECT_EQ(to_float(round_term({0xFFFF, 0})), 0x10000);
}

TEST(Accumulator, ATermsExponentWraps) {
  EXPECT_EQ(to_float(round_term({1, -62})), 0x1p-62F);
  EXPECT_EQ(to_float(round_term({1, -63})), 0);
  EXPECT_EQ(to_float(round_term({1, -64})), 0x1p64F);
  EXPECT_EQ(to_float(round_term({1, 66})), 0x1p-62F);
  EXPECT_FALSE(term_wraps({1, -62}));
  EXPECT_TRUE(term_wraps({1, -63}));
  EXPECT_FALSE(term_wraps({0, -63}));
}

TEST(Accumulator, AnAnchorIsSafeIfTheExtremePairsDoNotWrap) {
  Entry largest = leading_entry(0, 0xFF);
  largest.values.fill(-64);
  const Entry smallest = leading_entry(1, 0);
  for (int anchor = 0; anchor < 256; ++anchor) {
    const BlockProduct top = multiply_entries(largest, largest, anchor)[0];
    // Two products at the lowest scale can cancel to 1.
    const BlockProduct bottom{1, multiply_entries(smallest, smallest, anchor)[0].exponent};
    EXPECT_EQ(anchor_is_safe(anchor), !term_wraps(merge_pair(top, top, {})) && !term_wraps(bottom));
  }
}

TEST(Accumulator, LostBitsNeverBorrow) {
  // The exact difference is just under the tie, but the adder sees it just over.
  EXPECT_EQ(sum(1.5F, -(kUlp / 2 + 0x1p-25F)), 1.5F);
  EXPECT_EQ(sum(1.5F, -(kUlp / 2 + 0x1p-22F)), 1.5F - kUlp);
}

TEST(Accumulator, AddsLikeSignsWithCorrectRounding) {
  Operands draw;
  for (int round = 0; round < 50'000; ++round) {
    const float a =
        std::ldexp(1.0F + kUlp * static_cast<float>(draw.fraction(14)), draw.between(-12, 12));
    const float b =
        std::ldexp(1.0F + kUlp * static_cast<float>(draw.fraction(14)), draw.between(-12, 12));
    ASSERT_EQ(sum(a, b), round_significand(double{a} + b, 15)) << a << " + " << b;
  }
}

TEST(Accumulator, CancelsAndUnderflowsToPlusZero) {
  EXPECT_EQ(std::bit_cast<std::uint32_t>(sum(-3, 3)), 0U);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(sum(-0x1.8p-62F, 0x1p-62F)), 0U);
}

TEST(Accumulator, SaturatesInTheTopOctaveUnlessAnOperandIsZero) {
  EXPECT_EQ(sum(-0x1p63F, -0x1p63F), -kLargest);
  EXPECT_EQ(sum(0x1p64F, 1), kLargest);
  EXPECT_EQ(sum(0x1p64F, 0), 0x1p64F);
}

TEST(Accumulator, DrainsWithoutSubnormalsOrInfinities) {
  EXPECT_EQ(drained(1), 0x3C00);
  EXPECT_EQ(drained(0x1p-14F), 0x0400);
  EXPECT_EQ(drained((2 - kUlp) * 0x1p-15F), 0x0400);
  EXPECT_EQ(drained(-0x1p-15F), 0x8000);
  EXPECT_EQ(drained(65520), 0x7BFF);
  EXPECT_EQ(drained(-kLargest), 0xFBFF);
}

TEST(PumpedMerge, TruncatesTheSmallerScaleTowardsZero) {
  EXPECT_EQ(merge_pair({100, 2}, {-7, 0}, {}), (BlockProduct{99, 2}));
  EXPECT_EQ(merge_pair({7, 0}, {100, 2}, {}), (BlockProduct{101, 2}));
  EXPECT_EQ(merge_pair({5, 60}, {1 << 24, 0}, {}), (BlockProduct{5, 60}));
}

float paired_sum(const Errata& errata, const Entry& first, const Entry& next, bool replaces) {
  SubTile tile;
  make_matrix_arithmetic(Numerics::kRtl, errata)
      ->accumulate_pair({&first, &first, 1, &tile, 1, kUnitAnchor, true}, {&next, &next, replaces});
  return tile.values[0];
}

TEST(PumpedMerge, AZeroBlockErasesASmallPartnerOnlyWithTheErratum) {
  const Entry zeros = leading_entry(0, kZeroBlockScale);
  const Entry small = leading_entry(3, 10 << 3);
  EXPECT_EQ(paired_sum({}, small, zeros, false), 0);
  EXPECT_EQ(paired_sum(Errata::none(), small, zeros, false), 9 * 0x1p-20F);
  EXPECT_EQ(paired_sum(Errata::none(), zeros, small, false), 9 * 0x1p-20F);
}

TEST(PumpedMerge, AReplacingBlockWinsUnlessItsScaleIsSmaller) {
  const Entry own = leading_entry(3, 20 << 3);
  EXPECT_EQ(paired_sum({}, own, leading_entry(2, 19 << 3), true), 9);
  EXPECT_EQ(paired_sum({}, own, leading_entry(2, 20 << 3), true), 4);
  EXPECT_EQ(paired_sum({}, own, leading_entry(2, 20 << 3), false), 13);
}

TEST(RtlMatrix, ADrainReportsWhatIsAbove65504BeforeRounding) {
  const SubTile tile{{65504, 65506, -0x1p30F}};
  Word word;
  EXPECT_EQ(make_matrix_arithmetic(Numerics::kRtl, {})->to_fp16(tile, word), 0b110);
  EXPECT_EQ(word.limbs[0], 0x0000'FBFF'7BFF'7BFFU);
}

TEST(RtlMatrix, RawWordsHoldAccumulatorsEndToEnd) {
  const auto matrix = make_matrix_arithmetic(Numerics::kRtl, {});
  const SubTile tile = Operands().sub_tile(63, 30);
  const auto words = matrix->to_raw(tile);
  EXPECT_EQ(words[0].get({43, 22}), to_accumulator(tile.values[1]).bits);
  EXPECT_EQ(words[0].get({255, 242}) | words[1].get({7, 0}) << 14,
            to_accumulator(tile.values[11]).bits);
  EXPECT_EQ(words[1].get({137, 74}), to_accumulator(tile.values[15]).bits);
  EXPECT_EQ(bits_of(matrix->from_raw(words)), bits_of(tile));
}

TEST(RtlMatrix, ARawZeroExponentIsPlusZero) {
  std::array<Word, 2> words{};
  words[0].set({21, 0}, 0x203FFF);
  EXPECT_EQ(bits_of(make_matrix_arithmetic(Numerics::kRtl, {})->from_raw(words)), ElementBits{});
}

}  // namespace
}  // namespace ktsim::numerics
