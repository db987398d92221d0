// The multiply-accumulate of small matrices on each instruction set.
#pragma once

#include "isa/numerics/mma.h"
#include "isa/numerics/simd/targets.h"

namespace ktsim::numerics {

/// `target` is one of `supported_targets()`.
Mma tuned_mma(SimdTarget target);

}  // namespace ktsim::numerics
