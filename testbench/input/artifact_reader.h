// Reads one round from the JSON that KohakuTPU's compiler emits.
#pragma once

#include "testbench/input/capture.h"
#include "testbench/io/json.h"

namespace ktsim {

/// Throws `InputError`, naming the flit or the step.
Artifact read_artifact(const JsonValue& json);

}  // namespace ktsim
