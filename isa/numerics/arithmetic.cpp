// Chooses a datapath by profile and tuning.
#include "isa/numerics/arithmetic.h"

#include <utility>

#include "isa/numerics/plain.h"
#include "isa/numerics/reference.h"
#include "isa/numerics/tuned.h"

namespace ktsim {

void MatrixArithmetic::accumulate_rows(BlockRow row, std::optional<PairedBlock> next,
                                       std::size_t rows) const {
  while (true) {
    next ? accumulate_pair(row, *next) : accumulate(row);
    if (--rows == 0) return;
    row.a += row.b_stride;
    row.out += row.count;
    if (next) next->a += row.b_stride;
  }
}

std::unique_ptr<MatrixArithmetic> make_matrix_arithmetic(Numerics numerics,
                                                         const ArithmeticErrata& errata,
                                                         Tuning tuning) {
  auto rtl = tuning == Tuning::kTuned ? numerics::make_tuned_matrix(errata)
                                      : std::make_unique<numerics::PlainMatrix>(errata);
  if (numerics == Numerics::kReference) return numerics::make_reference_matrix(std::move(rtl));
  return rtl;
}

std::unique_ptr<LaneArithmetic> make_lane_arithmetic(Numerics numerics,
                                                     const ArithmeticErrata& errata,
                                                     Tuning tuning) {
  auto rtl = tuning == Tuning::kTuned ? numerics::make_tuned_lanes(errata)
                                      : std::make_unique<numerics::PlainLanes>(errata);
  if (numerics == Numerics::kReference) return numerics::make_reference_lanes(std::move(rtl));
  return rtl;
}

}  // namespace ktsim
