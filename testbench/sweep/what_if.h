// Advice on the machine, whose savings are measured by running the capture on it.
#pragma once

#include <optional>

#include "testbench/io/processes.h"
#include "testbench/run.h"

namespace ktsim {

/// Tries each change that bears on a tenth or more of the critical path, and ranks those that pay
/// among the report's advice. A change that makes the run wrong is not advised. With a `pool` the
/// runs are side by side, and otherwise in this process.
void add_machine_advice(Report& report, const Capture& capture, RunOptions options,
                        const std::optional<PoolOptions>& pool);

}  // namespace ktsim
