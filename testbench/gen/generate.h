// Seeded random programs that use every kind of instruction.
#pragma once

#include "isa/machine/context.h"
#include "testbench/gen/options.h"
#include "testbench/input/capture.h"

namespace ktsim::gen {

struct Generated {
  Capture capture;
  int faults = 0;  ///< Those that it provokes on purpose.
};

/// Unless it is reckless, the program's bytes depend on program order alone, and it reads nothing
/// that it has not written. Errata that do not turn on timing occur, and so do walks that run out.
/// The capture allows what it provokes.
/// Throws `InputError` for options that make no sense.
Generated generate(const Options& options);

/// Runs the program in both modes. Throws `InputError` if it is not legal on its machine, as when a
/// queue is too short for it.
void confirm_legal(const Generated& generated, std::int64_t step_limit = kDefaultStepLimit);

}  // namespace ktsim::gen
