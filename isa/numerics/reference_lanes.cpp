// A vector core's datapath in the `reference` profile: float64, then one rounding to E8M15.
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "isa/base/error.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/reference.h"

namespace ktsim::numerics {
namespace {

constexpr int kLaneWidth = 16;

double value_of(Lane lane) { return std::bit_cast<float>(lane.bits); }

Lane round_to_lane(double value) {
  if (std::isnan(value)) return {kFp32QuietNan};
  const std::uint32_t sign = std::signbit(value) ? kFp32Sign : 0;
  const double size = round_significand(std::abs(value), kLaneWidth);
  if (size > std::numeric_limits<float>::max()) return {sign | kFp32Infinity};
  if (size < std::numeric_limits<float>::min()) return {sign};
  return {sign | std::bit_cast<std::uint32_t>(static_cast<float>(size))};
}

bool holds(LaneOp op, double a, double b) {
  switch (op) {
    case LaneOp::kCmpLt: return a < b;
    case LaneOp::kCmpGt: return a > b;
    case LaneOp::kCmpEq: return a == b;
    default: return false;
  }
}

}  // namespace

double unrounded(LaneOp op, double a, double b, double c) {
  switch (op) {
    case LaneOp::kMov: return a;
    case LaneOp::kNeg: return -a;
    case LaneOp::kAbs: return std::abs(a);
    case LaneOp::kAdd: return a + c;
    case LaneOp::kSub: return a - c;
    case LaneOp::kMul: return a * b;
    case LaneOp::kFma: return a * b + c;
    case LaneOp::kFnma: return -(a * b) + c;
    case LaneOp::kMax: return a < b ? b : a;
    case LaneOp::kMin: return a > b ? b : a;
    case LaneOp::kSel: return c != 0 ? a : b;
    case LaneOp::kCmpLt:
    case LaneOp::kCmpGt:
    case LaneOp::kCmpEq: return holds(op, a, b) ? 1 : 0;
    case LaneOp::kExp2: return std::exp2(a);
    case LaneOp::kLog2: return std::log2(a);
    case LaneOp::kInv: return 1 / a;
    case LaneOp::kRsqrt: return 1 / std::sqrt(a);
    // As numpy's maximum and minimum on x86: a NaN wins, and of two zeros the second does.
    case LaneOp::kFoldMax: return a > b || std::isnan(a) ? a : b;
    case LaneOp::kFoldMin: return a < b || std::isnan(a) ? a : b;
  }
  throw InternalError("a lane was given an operation that does not exist");
}

namespace {

/// The operand whose NaN float64 hardware hands on: the first that the operation meets. The
/// payload shows in the low half of an fp32 store, so it must not be left to the compiler's order.
std::optional<Lane> propagated_nan(LaneOp op, Lane a, Lane b, Lane c) {
  const auto is_nan = [](Lane lane) { return std::isnan(value_of(lane)); };
  const bool fused = op == LaneOp::kFma || op == LaneOp::kFnma;
  const bool adds = op == LaneOp::kAdd || op == LaneOp::kSub;
  if (op == LaneOp::kSel) return value_of(c) != 0 ? a : b;
  if (is_nan(a)) return a;
  if (is_nan(b) && !adds && (op < LaneOp::kExp2 || op > LaneOp::kRsqrt)) return b;
  if (is_nan(c) && (adds || (fused && !std::isnan(value_of(a) * value_of(b))))) return c;
  return std::nullopt;
}

Lane evaluate_lane(LaneOp op, Lane a, Lane b, Lane c) {
  const double value = unrounded(op, value_of(a), value_of(b), value_of(c));
  if (!std::isnan(value)) return round_to_lane(value);
  return {propagated_nan(op, a, b, c).value_or(Lane{}).bits | kFp32QuietNan};
}

class ReferenceLanes final : public LaneArithmetic {
 public:
  explicit ReferenceLanes(std::unique_ptr<LaneArithmetic> rtl) : rtl_(std::move(rtl)) {}

  void evaluate(LaneOp op, Operand a, Operand b, Operand c, std::span<Chunk> out) const override {
    for (std::size_t n = 0; n < out.size(); ++n) {
      for (std::size_t i = 0; i < kLanes; ++i) {
        out[n].lanes[i] = evaluate_lane(op, a[n].lanes[i], b[n].lanes[i], c[n].lanes[i]);
      }
    }
  }

  [[nodiscard]] LaneMask compare(LaneOp op, const Chunk& a, const Chunk& b) const override {
    unsigned mask = 0;
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (holds(op, value_of(a.lanes[i]), value_of(b.lanes[i]))) mask |= 1U << i;
    }
    return static_cast<LaneMask>(mask);
  }

  void from_fp16(const Word& word, Chunk& out) const override { rtl_->from_fp16(word, out); }
  LaneMask to_fp16(const Chunk& chunk, Word& out) const override {
    return rtl_->to_fp16(chunk, out);
  }
  void from_fp32(const std::array<Word, 2>& words, Chunk& out) const override {
    out = std::bit_cast<Chunk>(words);
  }
  [[nodiscard]] std::array<Word, 2> to_fp32(const Chunk& chunk) const override {
    return std::bit_cast<std::array<Word, 2>>(chunk);
  }
  [[nodiscard]] E8M15 to_scalar(Lane lane) const override {
    return {round_to_lane(value_of(lane)).bits >> 8};
  }

 private:
  std::unique_ptr<LaneArithmetic> rtl_;
};

}  // namespace

std::unique_ptr<LaneArithmetic> make_reference_lanes(std::unique_ptr<LaneArithmetic> rtl) {
  return std::make_unique<ReferenceLanes>(std::move(rtl));
}

}  // namespace ktsim::numerics
