// Tells the loads by which threads wait for each other from those that take data.
#pragma once

#include "isa/ptx/kernel.h"

namespace ktsim::ptx {

/// Makes two kinds of load strong, since whichever value they see, the thread tries again: a
/// volatile one that a loop repeats until it has changed, and the first guess of a
/// compare-and-swap. The statements have their ranks.
void find_waits(std::vector<Statement>& statements);

/// Without optimisation a compare-and-swap is in a function of its own, so its guess may be any
/// load.
bool may_guess_for(const Kernel& kernel, const Statement& load, const Statement& swap);

}  // namespace ktsim::ptx
