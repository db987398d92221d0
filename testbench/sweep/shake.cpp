// Sweeps the seed, and looks into the first runs that differ.
#include "testbench/sweep/shake.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"
#include "testbench/sweep/parameter_sweep.h"

namespace ktsim {
namespace {

Grid seed_grid(const ShakeOptions& options) {
  if (options.seeds < 1 || static_cast<std::size_t>(options.seeds) >= kMaxPoints) {
    throw InputError(fmt::format("the number of seeds must be from 1 to {}", kMaxPoints - 1));
  }
  if (options.first_seed < 1) throw InputError("the first seed must be 1 or more");
  Axis axis{"shake_seed", {"0"}};
  for (std::int64_t index = 0; index < options.seeds; ++index) {
    axis.values.push_back(std::to_string(options.first_seed + index));
  }
  Machine scratch;
  within("the last seed", [&] { set_key(scratch, axis.key, axis.values.back()); });
  return Grid({axis});
}

/// Runs the capture unshaken and under the seed. Returns how many bytes differ, and the offset of
/// the first. A sweep keeps only digests, so that its memory does not grow with the seeds.
std::string compare_bytes(Capture capture, RunOptions run, int seed) {
  std::vector<std::byte> unshaken;
  run.hazards.check = false;
  run.output = [&](std::span<const std::byte> bytes) {
    unshaken.insert(unshaken.end(), bytes.begin(), bytes.end());
  };
  capture.machine.shake_seed = 0;
  run_capture(capture, run);

  std::uint64_t offset = 0;
  ByteDifference difference;
  run.output = [&](std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) {
      if (byte != unshaken.at(offset) && difference.bytes++ == 0) difference.offset = offset;
      ++offset;
    }
  };
  capture.machine.shake_seed = seed;
  run_capture(capture, run);
  return fmt::format("{} {}", difference.bytes, difference.offset);
}

void locate(const Capture& capture, ByteDifference& difference) {
  std::uint64_t rest = difference.offset;
  for (; difference.op < capture.ops.size(); ++difference.op) {
    const auto* read = std::get_if<ReadOp>(&capture.ops[difference.op]);
    if (read == nullptr) continue;
    difference.address = read->address + rest;
    if (rest < read->size) return;
    rest -= read->size;
  }
}

void find_differences(const Capture& capture, const RunOptions& run, const PoolOptions& pool,
                      ShakeReport& report) {
  std::vector<ShakeChange*> changes;
  for (ShakeChange& change :
       std::span(report.changes)
           .first(std::min(report.changes.size(), ShakeReport::kExplainedSeeds))) {
    const std::string& digest = change.result.digest;
    if (!digest.empty() && !report.unshaken.digest.empty() && digest != report.unshaken.digest) {
      changes.push_back(&change);
    }
  }
  const auto task = [&](std::size_t index) {
    return compare_bytes(capture, run, changes[index]->seed);
  };
  const auto done = [&](std::size_t index, const TaskResult& ended) {
    if (ended.failed) return;
    ByteDifference& difference = changes[index]->difference.emplace();
    std::istringstream(ended.text) >> difference.bytes >> difference.offset;
    locate(capture, difference);
  };
  run_in_processes(changes.size(), task, done, pool);
}

void lower(std::optional<Cycles>& least, std::optional<Cycles> value) {
  if (value && (!least || value < least)) least = value;
}

}  // namespace

ShakeReport shake(const Capture& capture, RunOptions run, const ShakeOptions& options,
                  const PoolOptions& pool) {
  run.timing = Timing::kTimed;
  ParameterSweep sweep(capture, seed_grid(options), run);
  sweep.run(pool);

  ShakeReport report;
  report.source = capture.source;
  report.options = options;
  for (const Op& op : capture.ops) {
    if (const auto* read = std::get_if<ReadOp>(&op)) report.result_bytes += read->size;
  }
  report.unshaken = sweep.results().front();
  if (report.unshaken.outcome == PointOutcome::kCrash) {
    throw InternalError("the unshaken run crashed: " + report.unshaken.error);
  }
  for (int index = 0; index < options.seeds; ++index) {
    const PointResult& result = sweep.results()[static_cast<std::size_t>(index) + 1];
    lower(report.least_cycles, result.cycles);
    lower(report.least_slack, result.least_slack);
    report.most_cycles = std::max(report.most_cycles, result.cycles);
    if (result.verdict == Verdict::kWrong && !report.first_wrong)
      report.first_wrong = {options.first_seed + index, result, std::nullopt};
    if (result.outcome != report.unshaken.outcome || result.digest != report.unshaken.digest) {
      report.changes.push_back({options.first_seed + index, result, std::nullopt});
    }
  }
  find_differences(capture, run, pool, report);
  return report;
}

}  // namespace ktsim
