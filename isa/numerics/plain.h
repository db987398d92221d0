// The `rtl` profile one element at a time: the definition that the tuned forms are held to.
#pragma once

#include "isa/numerics/arithmetic.h"

namespace ktsim::numerics {

class PlainMatrix : public MatrixArithmetic {
 public:
  explicit PlainMatrix(const ArithmeticErrata& errata) : errata_(errata) {}

  void quantise(std::span<const std::byte> fp16, std::span<Entry> out) const override;
  void accumulate(const BlockRow& row) const override;
  void accumulate_pair(const BlockRow& row, const PairedBlock& next) const override;
  void add(SubTile& into, const SubTile& addend) const override;
  [[nodiscard]] bool sums_chained_gemm_apart() const override { return false; }
  LaneMask to_fp16(const SubTile& tile, Word& out) const override;
  [[nodiscard]] std::array<Word, 2> to_raw(const SubTile& tile) const override;
  [[nodiscard]] SubTile from_raw(const std::array<Word, 2>& words) const override;

 protected:
  [[nodiscard]] const ArithmeticErrata& errata() const { return errata_; }

 private:
  ArithmeticErrata errata_;
};

class PlainLanes : public LaneArithmetic {
 public:
  explicit PlainLanes(const ArithmeticErrata& errata) : errata_(errata) {}

  void evaluate(LaneOp op, Operand a, Operand b, Operand c, std::span<Chunk> out) const override;
  [[nodiscard]] LaneMask compare(LaneOp op, const Chunk& a, const Chunk& b) const override;
  void from_fp16(const Word& word, Chunk& out) const override;
  LaneMask to_fp16(const Chunk& chunk, Word& out) const override;
  void from_fp32(const std::array<Word, 2>& words, Chunk& out) const override;
  [[nodiscard]] std::array<Word, 2> to_fp32(const Chunk& chunk) const override;
  [[nodiscard]] E8M15 to_scalar(Lane lane) const override { return {lane.bits >> 8}; }

 protected:
  [[nodiscard]] const ArithmeticErrata& errata() const { return errata_; }

 private:
  ArithmeticErrata errata_;
};

}  // namespace ktsim::numerics
