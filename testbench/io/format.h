// The keys `format` and `version`, with which each of ktsim's JSON files starts.
#pragma once

#include "testbench/io/json.h"

namespace ktsim {

/// Throws `InputError` unless the object is of this format, in a version from 1 to `newest`.
void check_format(const JsonValue& root, std::string_view format, std::uint64_t newest);

}  // namespace ktsim
