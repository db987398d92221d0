// Counts the opcodes, modes, fields, faults, ranges, dependencies and roundings that runs execute.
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
  CoverGroup ranges{"ranges"};
  CoverGroup dependencies{"dependencies"};
  CoverGroup rounding{"rounding"};
  std::vector<CoveredRun> runs;

  /// Every bin, with no hits.
  Coverage();

  /// Runs a capture, and adds what it executes. After a hang, that is what came before it.
  /// With `units`, only those count.
  void add(const Capture& capture, RunOptions options = {}, const std::vector<NodeId>& units = {});
  /// Those of every bin, which another can add to its own.
  [[nodiscard]] std::vector<std::int64_t> hits() const;
  void add_hits(const std::vector<std::int64_t>& hits);

  [[nodiscard]] std::array<const CoverGroup*, 7> groups() const { return groups_of(*this); }

 private:
  template <class Self>
  static auto groups_of(Self& self) -> std::array<decltype(&self.opcodes), 7> {
    return {&self.opcodes, &self.modes,        &self.fields,  &self.faults,
            &self.ranges,  &self.dependencies, &self.rounding};
  }
};

/// Covered and total for each group.
std::string coverage_totals_text(const Coverage& coverage);
/// The same, and then the holes of at most `most_points` points a group.
std::string coverage_text(const Coverage& coverage, std::size_t most_points);
/// The `ktsim-coverage` format.
std::string coverage_json_text(const Coverage& coverage);

}  // namespace ktsim
