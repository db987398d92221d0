// A round as firmware reads it: the `struct round` of firmware/driver/driver.h.
#pragma once

#include "testbench/input/capture.h"

namespace ktsim {

/// Null gives the table that says that no round is left.
std::vector<std::uint32_t> round_table(const Artifact* round);

}  // namespace ktsim
