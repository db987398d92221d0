// One program on a design in lockstep, and whether the design is to blame for how it ends.
#pragma once

#include <optional>
#include <string>

#include "testbench/run.h"

namespace ktsim {

/// What the design has done wrong in the run that `report` tells of. A fault, a hazard or a hang
/// that the model has too is the program's own.
std::optional<std::string> design_failure(const Report& report, const Capture& capture,
                                          RunOptions options);

/// The same for the failures of one bug, as far as a report can tell.
std::string failure_kind(const Report& report);

}  // namespace ktsim
