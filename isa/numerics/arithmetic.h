// The datapaths of both kinds of unit, behind interfaces that are chosen once for a run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "isa/base/word.h"
#include "isa/numerics/errata.h"
#include "isa/numerics/formats.h"

namespace ktsim {

enum class Numerics : std::uint8_t {
  kRtl,        ///< The hardware's bits.
  kReference,  ///< The values of KohakuTPU's Python model.
};

/// One A entry against a run of B entries, into consecutive sub-tiles.
struct BlockRow {
  const Entry* a = nullptr;
  const Entry* b = nullptr;
  std::size_t b_stride = 1;  ///< In entries.
  SubTile* out = nullptr;
  std::size_t count = 0;
  int anchor = 0;
  bool overwrite = false;  ///< Start from zero, not from what `out` holds.
};

/// The K block that a double-pumped issue takes along with a `BlockRow`'s own.
struct PairedBlock {
  const Entry* a = nullptr;
  const Entry* b = nullptr;  ///< Steps by the row's stride.
  /// The `pump-odd-nk` erratum: keep only the product with the larger scale, this one on a tie.
  bool replaces = false;
};

/// The quantiser and a cluster's array, accumulator and drain.
class MatrixArithmetic {
 public:
  virtual ~MatrixArithmetic() = default;

  /// Quantises `kFp16EntryBytes` bytes, at any alignment, for each entry of `out`.
  virtual void quantise(std::span<const std::byte> fp16, std::span<Entry> out) const = 0;
  virtual void accumulate(const BlockRow& row) const = 0;
  virtual void accumulate_pair(const BlockRow& row, const PairedBlock& next) const = 0;
  /// One of those two for `row` and the rows after it. A steps by B's stride, and `out` by a row.
  virtual void accumulate_rows(BlockRow row, std::optional<PairedBlock> next,
                               std::size_t rows) const;
  virtual void add(SubTile& into, const SubTile& addend) const = 0;
  /// True if a chained GEMM is summed from zero and then added to the tile as a whole.
  [[nodiscard]] virtual bool sums_chained_gemm_apart() const = 0;

  /// Returns the elements whose magnitude is above 65504 before rounding.
  virtual LaneMask to_fp16(const SubTile& tile, Word& out) const = 0;
  /// The two words in which clusters exchange accumulators.
  [[nodiscard]] virtual std::array<Word, 2> to_raw(const SubTile& tile) const = 0;
  [[nodiscard]] virtual SubTile from_raw(const std::array<Word, 2>& words) const = 0;
};

/// What a lane computes.
enum class LaneOp : std::uint8_t {
  kMov,
  kNeg,
  kAbs,
  kAdd,  ///< a + c
  kSub,  ///< a - c
  kMul,
  kFma,
  kFnma,
  kMax,
  kMin,
  kSel,
  kCmpLt,
  kCmpGt,
  kCmpEq,
  kExp2,
  kLog2,
  kInv,
  kRsqrt,
  kFoldMax,  ///< A node of a MAX reduction. In the `reference` profile a NaN wins.
  kFoldMin,
};

constexpr bool is_compare(LaneOp op) {
  return op == LaneOp::kCmpLt || op == LaneOp::kCmpGt || op == LaneOp::kCmpEq;
}

/// A run of chunks, or with a step of 0 one chunk over and over.
struct Operand {
  const Chunk* chunks = nullptr;
  std::size_t step = 1;

  const Chunk& operator[](std::size_t index) const { return chunks[index * step]; }
};

/// A vector core's lanes and converters.
class LaneArithmetic {
 public:
  virtual ~LaneArithmetic() = default;

  /// `out` may be one of the operands. A compare gives what a chain's next stage would see.
  virtual void evaluate(LaneOp op, Operand a, Operand b, Operand c, std::span<Chunk> out) const = 0;
  /// `op` is one of the three compares.
  [[nodiscard]] virtual LaneMask compare(LaneOp op, const Chunk& a, const Chunk& b) const = 0;

  virtual void from_fp16(const Word& word, Chunk& out) const = 0;
  /// Returns the finite elements that would round to infinity, and saturate instead.
  virtual LaneMask to_fp16(const Chunk& chunk, Word& out) const = 0;
  /// Two words hold a chunk of fp32, elements 0 to 7 in the first.
  virtual void from_fp32(const std::array<Word, 2>& words, Chunk& out) const = 0;
  [[nodiscard]] virtual std::array<Word, 2> to_fp32(const Chunk& chunk) const = 0;
  [[nodiscard]] virtual E8M15 to_scalar(Lane lane) const = 0;
};

/// The plain forms read like the specification. The tuned ones give the same bits with SIMD, on
/// the best target that the processor has.
enum class Tuning : std::uint8_t { kTuned, kPlain };

std::unique_ptr<MatrixArithmetic> make_matrix_arithmetic(Numerics numerics,
                                                         const ArithmeticErrata& errata,
                                                         Tuning tuning = Tuning::kTuned);
std::unique_ptr<LaneArithmetic> make_lane_arithmetic(Numerics numerics,
                                                     const ArithmeticErrata& errata,
                                                     Tuning tuning = Tuning::kTuned);

}  // namespace ktsim
