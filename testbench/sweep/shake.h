// Finds out whether a program's result depends on timing, by running it under random stalls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/io/processes.h"
#include "testbench/sweep/point.h"

namespace ktsim {

struct ShakeOptions {
  int first_seed = 1;
  int seeds = 100;
};

/// How a seed's result bytes differ from the unshaken ones.
struct ByteDifference {
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;  ///< Of the first, among the bytes of all reads.
  std::size_t op = 0;        ///< The read that it belongs to.
  Address address;
};

/// A seed that changes the result bytes or the outcome.
struct ShakeChange {
  int seed = 0;
  PointResult result;
  std::optional<ByteDifference> difference;  ///< Sought for the first `kExplainedSeeds` only.
};

struct ShakeReport {
  static constexpr std::size_t kExplainedSeeds = 3;

  std::string source;
  ShakeOptions options;
  std::uint64_t result_bytes = 0;
  PointResult unshaken;
  std::vector<ShakeChange> changes;
  /// Over the seeds.
  std::optional<Cycles> least_cycles;
  std::optional<Cycles> most_cycles;
  std::optional<Cycles> least_slack;
  /// The first seed under which the run is wrong, whatever its bytes.
  std::optional<ShakeChange> first_wrong;

  [[nodiscard]] Verdict verdict() const {
    return changes.empty() && !first_wrong ? unshaken.verdict : Verdict::kWrong;
  }
};

/// Runs the timed mode with `shake_seed` 0, and then with each seed. Throws `InputError` for seeds
/// that the key does not take, or too many.
ShakeReport shake(const Capture& capture, RunOptions run, const ShakeOptions& options,
                  const PoolOptions& pool = {});

/// `run_command` is the words of a command that replays the capture, to which a seed is added.
std::string shake_text(const ShakeReport& report, const std::vector<std::string>& run_command);
/// The `ktsim-shake` format.
std::string shake_json_text(const ShakeReport& report, const std::vector<std::string>& run_command);

}  // namespace ktsim
