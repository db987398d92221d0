// A sweep's results as a picture.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/sweep/grid.h"
#include "testbench/sweep/point.h"

namespace ktsim {

/// Cycles against the first key, with a line for each combination of the others. A cross marks a
/// point that failed. A ring marks one whose result differs from that of the first clean point, or
/// failing that, of the first that ran without a fault.
std::string sweep_svg(const Grid& grid, std::span<const PointResult> results,
                      std::string_view title);

/// The sound points that no other beats in both cycles and bits, the cheapest first. Of equal ones
/// it has the first.
std::vector<std::size_t> best_points(std::span<const PointResult> results);
/// Cycles against bits, with the best points numbered and named.
std::string cost_svg(const Grid& grid, std::span<const PointResult> results,
                     std::string_view title);

}  // namespace ktsim
