// One capture on many machines.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "testbench/io/processes.h"
#include "testbench/sweep/grid.h"
#include "testbench/sweep/point.h"
#include "testbench/sweep/point_store.h"

namespace ktsim {

class ParameterSweep {
 public:
  /// For a program that is assembled afresh for each point.
  struct Source {
    std::string digest;  ///< Of its text.
    /// Takes the point's constants and its machine. Throws `InputError`.
    std::function<Capture(const std::vector<std::string>&, const Machine&)> assemble;
  };

  /// Each point sets its keys on the capture's machine. One that a key refuses is finished at once.
  ParameterSweep(Capture capture, Grid grid, RunOptions options, std::optional<Source> source = {});

  /// Takes the results that the store has of this very capture, machine, options and `build`, and
  /// from now on saves each new one there. Returns how many it took.
  std::size_t keep_in(const PointStore& store, std::string_view build);

  /// The points that are yet to run. One that crashed is among them, since the cause may have been
  /// a lack of memory or a signal.
  [[nodiscard]] std::vector<std::size_t> unfinished() const;
  /// Runs them, each in a process of its own.
  void run(const PoolOptions& pool);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// One for each point of the grid.
  [[nodiscard]] const std::vector<PointResult>& results() const { return results_; }

 private:
  Capture capture_;
  Grid grid_;
  RunOptions options_;
  std::optional<Source> source_;
  std::vector<PointResult> results_;
  std::optional<PointStore> store_;
  std::vector<std::string> keys_;
};

}  // namespace ktsim
