// A sweep's results as CSV.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "testbench/sweep/grid.h"
#include "testbench/sweep/point.h"

namespace ktsim {

/// Quoted as RFC 4180 has it. Text that a spreadsheet would take for a formula gets a leading `'`,
/// and what is no UTF-8 becomes `?`.
std::string csv_field(std::string_view text);

/// A header row, then a row a point.
std::string sweep_csv(const Grid& grid, std::span<const PointResult> results);

}  // namespace ktsim
