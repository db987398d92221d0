// Chooses a datapath by profile and tuning.
#include "isa/numerics/arithmetic.h"

#include <optional>
#include <utility>

#include "isa/numerics/plain.h"
#include "isa/numerics/reference.h"
#include "isa/numerics/simd/targets.h"

namespace ktsim {
namespace {

std::optional<numerics::SimdTarget> choose_target(Tuning tuning) {
  if (tuning == Tuning::kPlain) return std::nullopt;
  const auto targets = numerics::supported_targets();
  if (targets.empty()) return std::nullopt;
  return targets.front();
}

}  // namespace

std::unique_ptr<MatrixArithmetic> make_matrix_arithmetic(Numerics numerics, const Errata& errata,
                                                         Tuning tuning) {
  const auto target = choose_target(tuning);
  auto rtl = target ? numerics::make_tuned_matrix(*target, errata)
                    : std::make_unique<numerics::PlainMatrix>(errata);
  if (numerics == Numerics::kReference) return numerics::make_reference_matrix(std::move(rtl));
  return rtl;
}

std::unique_ptr<LaneArithmetic> make_lane_arithmetic(Numerics numerics, const Errata& errata,
                                                     Tuning tuning) {
  const auto target = choose_target(tuning);
  auto rtl = target ? numerics::make_tuned_lanes(*target, errata)
                    : std::make_unique<numerics::PlainLanes>(errata);
  if (numerics == Numerics::kReference) return numerics::make_reference_lanes(std::move(rtl));
  return rtl;
}

}  // namespace ktsim
