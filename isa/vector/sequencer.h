// A vector core's control flow: commands, fetch, loops, chains, faults and the scalar words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/machine/errata.h"
#include "isa/numerics/arithmetic.h"
#include "isa/vector/command.h"
#include "isa/vector/state.h"
#include "isa/vector/step.h"

namespace ktsim {

/// IMEM and DESC take effect; RUN makes the kernel ready for its first step.
void apply_command(VectorState& state, const VectorCommand& command, const Origin& origin);

/// Fetches the next step. VSETVL, VSETMODE, VSETI and VLOOP are done when this returns; the caller
/// performs the others, at the time that it chooses, unless the step has a fault.
KernelStep next_step(VectorState& state, const Errata& errata);

}  // namespace ktsim
