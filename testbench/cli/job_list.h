// A sweep's points as shell commands, for GNU parallel or Slurm.
#pragma once

#include "testbench/cli/commands.h"
#include "testbench/sweep/parameter_sweep.h"

namespace ktsim::cli {

inline constexpr const char* kOwnExecutable = "/proc/self/exe";

/// Writes those that are yet to run. `inputs` are the files that it must not replace.
void emit_jobs(const SweepArguments& arguments, const ParameterSweep& sweep,
               const std::vector<std::filesystem::path>& inputs);

}  // namespace ktsim::cli
