// Puts a hang into words.
#pragma once

#include "testbench/host/host.h"
#include "testbench/report/report.h"

namespace ktsim {

HangReport describe(const Hang& hang, const MeshMap& map);

}  // namespace ktsim
