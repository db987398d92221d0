// A cluster's datapath in the `reference` profile: a 17-bit accumulator, rounded once a block.
#include <algorithm>
#include <cmath>
#include <utility>

#include "isa/numerics/fp16.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/reference.h"

namespace ktsim::numerics {
namespace {

constexpr int kAccumulatorWidth = 17;

float rounded_sum(double a, double b) {
  const double sum = a + b;
  return static_cast<float>(std::isnan(sum) ? sum : round_significand(sum, kAccumulatorWidth));
}

/// Much quicker than `std::ldexp`, and an 8-bit anchor keeps the exponent in range.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

class ReferenceMatrix final : public MatrixArithmetic {
 public:
  explicit ReferenceMatrix(std::unique_ptr<MatrixArithmetic> rtl) : rtl_(std::move(rtl)) {}

  void quantise(std::span<const std::byte> fp16, std::span<Entry> out) const override {
    rtl_->quantise(fp16, out);
  }

  void accumulate(const BlockRow& row) const override {
    for (std::size_t h = 0; h < row.count; ++h) {
      const auto products = multiply_entries(*row.a, row.b[h * row.b_stride], row.anchor);
      SubTile& tile = row.out[h];
      if (row.overwrite) tile = {};
      for (std::size_t i = 0; i < kLanes; ++i) {
        tile.values[i] =
            rounded_sum(tile.values[i], products[i].value * power_of_two(products[i].exponent));
      }
    }
  }

  void accumulate_pair(const BlockRow& row, const PairedBlock& next) const override {
    accumulate(row);
    // The erratum is off in this profile, which leaves the row's own block alone.
    if (next.replaces) return;
    BlockRow second = row;
    second.a = next.a;
    second.b = next.b;
    second.overwrite = false;
    accumulate(second);
  }

  void add(SubTile& into, const SubTile& addend) const override {
    for (std::size_t i = 0; i < kLanes; ++i) {
      into.values[i] = rounded_sum(into.values[i], addend.values[i]);
    }
  }

  [[nodiscard]] bool sums_chained_gemm_apart() const override { return true; }

  LaneMask to_fp16(const SubTile& tile, Word& out) const override {
    Chunk clipped;
    unsigned saturated = 0;
    for (std::size_t i = 0; i < kLanes; ++i) {
      const float value = tile.values[i];
      if (std::abs(value) > kFp16LargestValue) saturated |= 1U << i;
      clipped.lanes[i].bits =
          std::bit_cast<std::uint32_t>(std::clamp(value, -kFp16LargestValue, kFp16LargestValue));
    }
    narrow_to_fp16(clipped, out);
    return static_cast<LaneMask>(saturated);
  }

  // The hardware's 22 bits cannot hold this profile's accumulators, so they travel as fp32.
  [[nodiscard]] std::array<Word, 2> to_raw(const SubTile& tile) const override {
    return std::bit_cast<std::array<Word, 2>>(tile);
  }
  [[nodiscard]] SubTile from_raw(const std::array<Word, 2>& words) const override {
    return std::bit_cast<SubTile>(words);
  }

 private:
  std::unique_ptr<MatrixArithmetic> rtl_;
};

}  // namespace

std::unique_ptr<MatrixArithmetic> make_reference_matrix(std::unique_ptr<MatrixArithmetic> rtl) {
  return std::make_unique<ReferenceMatrix>(std::move(rtl));
}

}  // namespace ktsim::numerics
