// Counts the opcodes, modes, field values and faults that runs execute.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/run.h"

namespace ktsim {

/// One thing that can vary, such as `VADD vd`, and how often each of its values was seen.
struct CoverPoint {
  struct Bin {
    std::string name;
    std::int64_t hits = 0;
  };

  std::string name;
  std::vector<Bin> bins;
};

struct CoverGroup {
  std::string_view name;
  std::vector<CoverPoint> points{};

  [[nodiscard]] int covered() const;
  [[nodiscard]] int total() const;
};

struct CoveredRun {
  std::string source;
  Outcome outcome{};
};

struct Coverage {
  CoverGroup opcodes{"opcodes"};
  CoverGroup modes{"modes"};
  CoverGroup fields{"fields"};
  CoverGroup faults{"faults"};
  std::vector<CoveredRun> runs;

  /// Every bin, with no hits.
  Coverage();

  /// Runs a capture, and adds what it executes. After a hang, that is what came before it.
  void add(const Capture& capture, RunOptions options = {});

  [[nodiscard]] std::array<const CoverGroup*, 4> groups() const {
    return {&opcodes, &modes, &fields, &faults};
  }
};

/// Covered and total for each group, and then the holes of at most `most_points` points a group.
std::string coverage_text(const Coverage& coverage, std::size_t most_points);
/// The `ktsim-coverage` format.
std::string coverage_json_text(const Coverage& coverage);

}  // namespace ktsim
