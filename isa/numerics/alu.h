// What one lane of the hardware gives for each operation.
#pragma once

#include "isa/numerics/arithmetic.h"
#include "isa/numerics/errata.h"
#include "isa/numerics/formats.h"

namespace ktsim::numerics {

/// A compare gives 1 where it holds and +0 where it does not.
E8M15 alu_result(LaneOp op, E8M15 a, E8M15 b, E8M15 c, const ArithmeticErrata& errata);
/// False unless `op` is a compare.
bool alu_predicate(LaneOp op, E8M15 a, E8M15 b);

}  // namespace ktsim::numerics
