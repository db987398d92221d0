// Rounds that each end in one fault.
#pragma once

#include "testbench/gen/draft.h"

namespace ktsim::gen {

/// Provokes each fault that the options leave within reach, and leaves the units fit for more work.
/// The registers must be written. Returns how many faults there will be.
int add_faults(Draft& draft);

}  // namespace ktsim::gen
