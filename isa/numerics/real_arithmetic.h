// IEEE arithmetic up to the point of rounding: `round_to` then gives the correct result in any
// mode.
#pragma once

#include "isa/numerics/minifloat.h"

namespace ktsim::numerics {

// Operands are decoded values. Those of `sum` may be products too, which makes it a fused one.

/// `mode` only picks the sign of a sum that cancels.
Real sum(Real a, Real b, Rounding mode);
Real product(const Real& a, const Real& b);
Real quotient(const Real& a, const Real& b);
Real square_root(const Real& a);

}  // namespace ktsim::numerics
