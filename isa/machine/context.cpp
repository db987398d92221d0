// Chooses the datapaths for a run.
#include "isa/machine/context.h"

#include <utility>

namespace ktsim {

Context::Context(Machine machine, Numerics numerics, std::int64_t step_limit)
    : machine_(std::move(machine)), numerics_(numerics), step_limit_(step_limit) {
  if (numerics == Numerics::kReference) machine_.errata = Errata::none();
  matrix_ = make_matrix_arithmetic(numerics, machine_.errata);
  lanes_ = make_lane_arithmetic(numerics, machine_.errata);
}

}  // namespace ktsim
