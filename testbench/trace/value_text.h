// A written value as text.
#pragma once

#include <string>

#include "isa/events/events.h"

namespace ktsim {

/// As in `V3[16..31] = 1.5 -2 ...`. Numbers have the digits that tell their bits apart.
std::string to_string(const ValueWritten& value);

}  // namespace ktsim
