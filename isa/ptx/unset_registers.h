// Finds the registers that a function may read before it has written them.
#pragma once

#include "isa/ptx/kernel.h"

namespace ktsim::ptx {

/// Marks the statements that such a value can reach, so that no other pays for the check. The ends
/// of the function's blocks are known.
void find_unset_registers(Function& function);

}  // namespace ktsim::ptx
