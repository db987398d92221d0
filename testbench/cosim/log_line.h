// One line of a flit log, as simulators print it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "testbench/cosim/difference.h"

namespace ktsim {

struct LoggedFlit : SeenFlit {
  std::int64_t line = 0;
  std::int64_t cycle = 0;
  std::optional<double> microseconds;  ///< If the line has a time with a unit in place of a cycle.
  NodeId node;
  bool out = false;
  bool is_short = false;  ///< It lacks leading zeros, as `%0h` prints it.
  bool has_leading_zero = false;
  std::string unknown;  ///< Its digits, if some are X or Z. Those read as zero in `flit`.
};

/// Nothing for a line that is not meant as a flit, such as a banner. Throws `InputError` for a
/// damaged one.
std::optional<LoggedFlit> parse_log_line(std::string_view text);

}  // namespace ktsim
