// One round of random work, in episodes that each have a few units to themselves.
#pragma once

#include "testbench/gen/draft.h"

namespace ktsim::gen {

/// Kernels are uploaded first, so that all units of the mesh can then run side by side.
void add_round_of_work(Draft& draft);

}  // namespace ktsim::gen
