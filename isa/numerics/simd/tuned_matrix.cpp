// A cluster's datapath in SIMD, compiled once for each target.
#include "isa/numerics/simd/highway_config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/numerics/simd/tuned_matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "isa/numerics/plain.h"
#include "isa/numerics/simd/accumulator-inl.h"
#include "isa/numerics/simd/quantiser-inl.h"
#include "isa/numerics/simd/sweep-inl.h"
#include "isa/numerics/tuned.h"

HWY_BEFORE_NAMESPACE();
namespace ktsim::numerics::HWY_NAMESPACE {
#if KTSIM_REAL_SIMD
namespace {

/// What is rare stays with the plain form: raw words, the odd-`nk` erratum, anchors that can wrap.
class TunedMatrix final : public PlainMatrix {
 public:
  using PlainMatrix::PlainMatrix;

  void quantise(std::span<const std::byte> fp16, std::span<Entry> out) const override {
    for (std::size_t i = 0; i < out.size(); ++i) quantise_into(&fp16[i * kFp16EntryBytes], out[i]);
  }

  void accumulate(const BlockRow& row) const override {
    anchor_is_safe(row.anchor) ? sweep_rows(row, 1) : PlainMatrix::accumulate(row);
  }

  void accumulate_pair(const BlockRow& row, const PairedBlock& next) const override {
    if (!anchor_is_safe(row.anchor) || next.replaces)
      return PlainMatrix::accumulate_pair(row, next);
    sweep_rows(row, 1, next, errata().pump_zero_block);
  }

  void accumulate_rows(BlockRow row, std::optional<PairedBlock> next,
                       std::size_t rows) const override {
    if (!anchor_is_safe(row.anchor) || (next && next->replaces))
      return PlainMatrix::accumulate_rows(row, next, rows);
    next ? sweep_rows(row, rows, *next, errata().pump_zero_block) : sweep_rows(row, rows);
  }

  void add(SubTile& into, const SubTile& addend) const override {
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      store(add_accumulators(load(&into.values[i]), load(&addend.values[i])), &into.values[i]);
    }
  }

  LaneMask to_fp16(const SubTile& tile, Word& out) const override {
    LaneMask saturated = 0;
    for (std::size_t i = 0; i < kLanes; i += kWidth) {
      const Ints values = load(&tile.values[i]);
      store_fp16(drain_to_fp16(values), out, i);
      saturated |= mask_bits(drain_saturates(values), i);
    }
    return saturated;
  }
};

}  // namespace

std::unique_ptr<MatrixArithmetic> make_matrix(const ArithmeticErrata& errata) {
  return std::make_unique<TunedMatrix>(errata);
}
#else
std::unique_ptr<MatrixArithmetic> make_matrix(const ArithmeticErrata& errata) {
  return std::make_unique<PlainMatrix>(errata);
}
#endif
}  // namespace ktsim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ktsim::numerics {

HWY_EXPORT(make_matrix);

std::unique_ptr<MatrixArithmetic> make_tuned_matrix(const ArithmeticErrata& errata) {
  return HWY_DYNAMIC_DISPATCH(make_matrix)(errata);
}

}  // namespace ktsim::numerics
#endif
