// Each way in which the `reference` profile's values differ from the hardware's.
#include <gtest/gtest.h>

#include <cmath>

#include "isa/numerics/arithmetic.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

Chunk all(float value) {
  Chunk chunk;
  chunk.lanes.fill({std::bit_cast<std::uint32_t>(value)});
  return chunk;
}

class ReferenceProfile : public testing::Test {
 protected:
  [[nodiscard]] float evaluate(LaneOp op, float a, float b = 0, float c = 0) const {
    const std::array operands{all(a), all(b), all(c)};
    Chunk out;
    lanes->evaluate(op, {&operands[0]}, {&operands[1]}, {&operands[2]}, {&out, 1});
    return std::bit_cast<float>(out.lanes[0].bits);
  }

  std::unique_ptr<MatrixArithmetic> matrix = make_matrix_arithmetic(Numerics::kReference, {});
  std::unique_ptr<LaneArithmetic> lanes = make_lane_arithmetic(Numerics::kReference, {});
  const Entry one = leading_entry(1, kZeroBlockScale);
};

TEST_F(ReferenceProfile, AccumulatesInSeventeenBitsWithTiesToEven) {
  SubTile tile{{0x1p16F, 0x1p17F, 0x1p17F + 2}};
  matrix->accumulate({&one, &one, 1, &tile, 1, kUnitAnchor});
  EXPECT_EQ(tile.values[0], 0x1p16F + 1);
  EXPECT_EQ(tile.values[1], 0x1p17F);
  EXPECT_EQ(tile.values[2], 0x1p17F + 4);
  matrix->add(tile, SubTile{{0.5F}});
  EXPECT_EQ(tile.values[0], 0x1p16F + 2);
}

TEST_F(ReferenceProfile, TheAnchorIsAFactorThatDoesNotWrap) {
  SubTile tile{{5}};
  matrix->accumulate({&one, &one, 1, &tile, 1, kUnitAnchor + 70, true});
  EXPECT_EQ(tile.values[0], 0x1p-70F);
}

TEST_F(ReferenceProfile, APairIsTwoBlocksInTurn) {
  const Entry small = leading_entry(1, 12 << 3);
  SubTile tile{{5}};
  matrix->accumulate_pair({&one, &one, 1, &tile, 1, kUnitAnchor, true}, {&small, &small});
  EXPECT_EQ(tile.values[0], 1 + 0x1p-16F);
}

TEST_F(ReferenceProfile, AloneSumsAChainedGemmApart) {
  EXPECT_TRUE(matrix->sums_chained_gemm_apart());
  EXPECT_FALSE(make_matrix_arithmetic(Numerics::kRtl, {})->sums_chained_gemm_apart());
}

TEST_F(ReferenceProfile, DrainsSubnormalsAndSaturates) {
  Word word;
  EXPECT_EQ(matrix->to_fp16({{0x1p-24F, -65505, INFINITY}}, word), 0b110);
  EXPECT_EQ(word.limbs[0], 0x0000'7BFF'FBFF'0001U);
}

TEST_F(ReferenceProfile, RawWordsAreFp32) {
  const SubTile tile{{1 + 0x1p-16F}};
  EXPECT_EQ(matrix->to_raw(tile)[0].limbs[0], 0x3F80'0080U);
  EXPECT_EQ(bits_of(matrix->from_raw(matrix->to_raw(tile))), bits_of(tile));
}

TEST_F(ReferenceProfile, LanesHaveNoErrataAndIeeeZeros) {
  EXPECT_EQ(evaluate(LaneOp::kMul, 1 + 3 * 0x1p-15F, 1.5F), 1.5F + 4 * 0x1p-15F);
  EXPECT_EQ(evaluate(LaneOp::kExp2, -200), 0);
  EXPECT_EQ(evaluate(LaneOp::kExp2, 200), INFINITY);
  EXPECT_TRUE(std::signbit(evaluate(LaneOp::kMov, -0.0F)));
  EXPECT_EQ(evaluate(LaneOp::kRsqrt, -0.0F), -INFINITY);
}

TEST_F(ReferenceProfile, Fp32StaysWholeUntilAnOperationRoundsIt) {
  constexpr float kJustOverOne = 1 + 0x1p-23F;
  const auto words = std::bit_cast<std::array<Word, 2>>(all(kJustOverOne));
  Chunk loaded;
  lanes->from_fp32(words, loaded);
  EXPECT_EQ(lanes->to_fp32(loaded), words);
  EXPECT_EQ(lanes->compare(LaneOp::kCmpGt, loaded, all(1)), 0xFFFF);
  EXPECT_EQ(evaluate(LaneOp::kSub, kJustOverOne, 0, 1), 0x1p-23F);
  EXPECT_EQ(evaluate(LaneOp::kSel, 2, 3, 0x1p-149F), 2);
  EXPECT_EQ(evaluate(LaneOp::kMov, kJustOverOne), 1);
  EXPECT_EQ(evaluate(LaneOp::kMov, 0x1p-127F), 0);
  EXPECT_EQ(lanes->to_scalar({0x3F80'00FF}).bits, 0x3F8001U);
}

TEST_F(ReferenceProfile, ANanWinsAFoldButNotAMaximum) {
  EXPECT_EQ(evaluate(LaneOp::kMax, 1, NAN), 1);
  for (const LaneOp op : {LaneOp::kFoldMax, LaneOp::kFoldMin}) {
    EXPECT_TRUE(std::isnan(evaluate(op, 1, NAN)));
    EXPECT_TRUE(std::isnan(evaluate(op, NAN, 1)));
  }
}

}  // namespace
}  // namespace ktsim::numerics
