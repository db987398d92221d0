// The arithmetic in the middle of a random vector kernel.
#pragma once

#include "testbench/gen/draft.h"
#include "testbench/gen/layout.h"

namespace ktsim::gen {

/// Starts and ends in FLAT mode, and may change the vector length. It touches no L1 but the
/// layout's operands, and takes every register to be written.
Kernel random_arithmetic(Draft& draft, const Layout& layout);

}  // namespace ktsim::gen
