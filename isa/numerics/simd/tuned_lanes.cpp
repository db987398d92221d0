// A vector core's datapath in SIMD, compiled once for each target.
#include "isa/numerics/simd/highway_config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/simd/tuned_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "isa/numerics/plain.h"
#include "isa/numerics/simd/e8m15-inl.h"
#include "isa/numerics/simd/transcendentals-inl.h"
#include "isa/numerics/tuned.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {
#if KTSIM_REAL_SIMD
namespace {

HWY_INLINE Mask predicate(LaneOp op, Ints a, Ints b) {
  if (op == LaneOp::kCmpEq) return is_equal(a, b);
  return op == LaneOp::kCmpLt ? is_less(a, b) : is_less(b, a);
}

class TunedLanes final : public PlainLanes {
 public:
  using PlainLanes::PlainLanes;

  void evaluate(LaneOp op, Operand a, Operand b, Operand c, std::span<Chunk> out) const override {
    switch (op) {
      case LaneOp::kMov: return run<LaneOp::kMov>(a, b, c, out);
      case LaneOp::kNeg: return run<LaneOp::kNeg>(a, b, c, out);
      case LaneOp::kAbs: return run<LaneOp::kAbs>(a, b, c, out);
      case LaneOp::kAdd: return run<LaneOp::kAdd>(a, b, c, out);
      case LaneOp::kSub: return run<LaneOp::kSub>(a, b, c, out);
      case LaneOp::kMul: return run<LaneOp::kMul>(a, b, c, out);
      case LaneOp::kFma: return run<LaneOp::kFma>(a, b, c, out);
      case LaneOp::kFnma: return run<LaneOp::kFnma>(a, b, c, out);
      case LaneOp::kMax:
      case LaneOp::kFoldMax: return run<LaneOp::kMax>(a, b, c, out);
      case LaneOp::kMin:
      case LaneOp::kFoldMin: return run<LaneOp::kMin>(a, b, c, out);
      case LaneOp::kSel: return run<LaneOp::kSel>(a, b, c, out);
      case LaneOp::kCmpLt: return run<LaneOp::kCmpLt>(a, b, c, out);
      case LaneOp::kCmpGt: return run<LaneOp::kCmpGt>(a, b, c, out);
      case LaneOp::kCmpEq: return run<LaneOp::kCmpEq>(a, b, c, out);
      case LaneOp::kExp2: return run<LaneOp::kExp2>(a, b, c, out);
      case LaneOp::kLog2: return run<LaneOp::kLog2>(a, b, c, out);
      case LaneOp::kInv: return run<LaneOp::kInv>(a, b, c, out);
      case LaneOp::kRsqrt: return run<LaneOp::kRsqrt>(a, b, c, out);
      // A new operation works from its plain form, until it is given one here.
      default: return PlainLanes::evaluate(op, a, b, c, out);
    }
  }

  [[nodiscard]] LaneMask compare(LaneOp op, const Chunk& a, const Chunk& b) const override {
    LaneMask holds = 0;
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      holds |= mask_bits(predicate(op, load(&a.lanes[i]), load(&b.lanes[i])), i);
    }
    return holds;
  }

  void from_fp16(const Word& word, Chunk& out) const override {
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      store(widen_fp16(load_fp16(word, i)), &out.lanes[i]);
    }
  }

  LaneMask to_fp16(const Chunk& chunk, Word& out) const override {
    LaneMask saturated = 0;
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      const NarrowedLanes narrowed = narrow_to_fp16(load(&chunk.lanes[i]));
      store_fp16(narrowed.fp16, out, i);
      saturated |= mask_bits(narrowed.saturated, i);
    }
    return saturated;
  }

  void from_fp32(const std::array<Word, 2>& words, Chunk& out) const override {
    const auto bytes = std::as_bytes(std::span(words));
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      store(round_fp32(load(&bytes[i * sizeof(Lane)])), &out.lanes[i]);
    }
  }

  [[nodiscard]] std::array<Word, 2> to_fp32(const Chunk& chunk) const override {
    std::array<Word, 2> words;
    const auto bytes = std::as_writable_bytes(std::span(words));
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      store(flushed(load(&chunk.lanes[i])), &bytes[i * sizeof(Lane)]);
    }
    return words;
  }

 private:
  template <LaneOp kOp>
  HWY_INLINE void run(Operand a, Operand b, Operand c, std::span<Chunk> out) const {
    for (std::size_t n = 0; n < out.size(); ++n) {
      for (std::size_t i = 0; i < kLanes; i += kWidth) {
        store(result<kOp>(load(&a[n].lanes[i]), load(&b[n].lanes[i]), load(&c[n].lanes[i])),
              &out[n].lanes[i]);
      }
    }
  }

  template <LaneOp kOp>
  [[nodiscard]] HWY_INLINE Ints result([[maybe_unused]] Ints a, [[maybe_unused]] Ints b,
                                       [[maybe_unused]] Ints c) const {
    if constexpr (kOp == LaneOp::kMov) return passed(a);
    if constexpr (kOp == LaneOp::kNeg) return passed(negated(a));
    if constexpr (kOp == LaneOp::kAbs) return passed(magnitude_of(a));
    if constexpr (kOp == LaneOp::kAdd) return lane_sum(a, c);
    if constexpr (kOp == LaneOp::kSub) return lane_sum(a, negated(c));
    if constexpr (kOp == LaneOp::kMul) return lane_product(a, b, zero_is_sticky());
    if constexpr (kOp == LaneOp::kFma) return fused_multiply_add(a, b, c, zero_is_sticky());
    if constexpr (kOp == LaneOp::kFnma)
      return fused_multiply_add(negated(a), b, c, zero_is_sticky());
    if constexpr (kOp == LaneOp::kMax) return passed(hn::IfThenElse(is_less(a, b), b, a));
    if constexpr (kOp == LaneOp::kMin) return passed(hn::IfThenElse(is_less(b, a), b, a));
    if constexpr (kOp == LaneOp::kSel) {
      return passed(hn::IfThenElse(magnitude_of(c) == splat(0), b, a));
    }
    if constexpr (kOp == LaneOp::kCmpLt || kOp == LaneOp::kCmpGt || kOp == LaneOp::kCmpEq) {
      return hn::IfThenElseZero(predicate(kOp, a, b), splat(kFp32One));
    }
    if constexpr (kOp == LaneOp::kExp2) return lane_exp2(tables_, a, errata().exp2_wraps);
    if constexpr (kOp == LaneOp::kLog2) return lane_log2(tables_, a);
    if constexpr (kOp == LaneOp::kInv) return lane_inv(tables_, a);
    if constexpr (kOp == LaneOp::kRsqrt) return lane_rsqrt(tables_, a);
  }

  [[nodiscard]] HWY_INLINE Ints zero_is_sticky() const {
    return splat(errata().multiply_tie_rounds_away ? 1 : 0);
  }

  const SegmentTables& tables_ = segment_tables();
};

}  // namespace

std::unique_ptr<LaneArithmetic> make_lanes(const ArithmeticErrata& errata) {
  return std::make_unique<TunedLanes>(errata);
}
#else
std::unique_ptr<LaneArithmetic> make_lanes(const ArithmeticErrata& errata) {
  return std::make_unique<PlainLanes>(errata);
}
#endif
}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ktsim::numerics {

HWY_EXPORT(make_lanes);

std::unique_ptr<LaneArithmetic> make_tuned_lanes(const ArithmeticErrata& errata) {
  return HWY_DYNAMIC_DISPATCH(make_lanes)(errata);
}

}  // namespace ktsim::numerics
#endif
