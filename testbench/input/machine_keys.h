// The key table's interface to the file readers; users go through `machine_file.h`.
#pragma once

#include <string_view>

#include "isa/machine/machine.h"
#include "testbench/io/json.h"

namespace ktsim {

/// Sets the keys that a JSON object gives. It opens no file: a `map` is rows or a preset.
void set_keys(Machine& machine, const JsonValue& object);

/// Reads a preset's name, or rows split by `/`.
MeshMap map_from_text(std::string_view text);

}  // namespace ktsim
