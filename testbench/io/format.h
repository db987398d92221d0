// The keys `format` and `version`, with which each of ktsim's JSON files starts.
#pragma once

#include "testbench/io/json.h"

namespace ktsim {

/// Returns the version. Throws `InputError` unless the object is of this format, in a version from
/// 1 to `newest`.
std::uint64_t check_format(const JsonValue& root, std::string_view format, std::uint64_t newest);

}  // namespace ktsim
