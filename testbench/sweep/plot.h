// A sweep's results as a picture.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "testbench/sweep/grid.h"
#include "testbench/sweep/point.h"

namespace ktsim {

/// Cycles against the first key, with a line for each combination of the others. A cross marks a
/// point that failed. A ring marks one whose result differs from that of the first clean point, or
/// failing that, of the first that ran without a fault.
std::string sweep_svg(const Grid& grid, std::span<const PointResult> results,
                      std::string_view title);

}  // namespace ktsim
