// The key `names` of a capture's op.
#pragma once

#include <string>

#include "isa/events/names.h"
#include "testbench/io/json.h"

namespace ktsim {

/// Throws `InputError`.
SharedNames read_names(const JsonValue& op);
/// The member with a comma before it, or nothing if there are no names.
std::string names_json(const Names& names);

}  // namespace ktsim
