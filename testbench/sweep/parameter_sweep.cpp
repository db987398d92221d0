// Puts the grid, the processes and the store together.
#include "testbench/sweep/parameter_sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <new>
#include <utility>

#include "isa/base/error.h"

namespace ktsim {
namespace {

PointResult refusal(const InputError& error) {
  // The lines after the first show a place in assembly.
  const std::string_view message = error.what();
  return {.outcome = PointOutcome::kRefused,
          .error = std::string(message.substr(0, message.find('\n')))};
}

}  // namespace

ParameterSweep::ParameterSweep(Capture capture, Grid grid, RunOptions options,
                               std::optional<Source> source)
    : capture_(std::move(capture)),
      grid_(std::move(grid)),
      options_(std::move(options)),
      source_(std::move(source)),
      results_(grid_.size()) {
  for (std::size_t point = 0; point < grid_.size(); ++point) {
    try {
      static_cast<void>(grid_.machine(point, capture_.machine));
    } catch (const InputError& error) {
      results_[point] = refusal(error);
    }
  }
}

std::size_t ParameterSweep::keep_in(const PointStore& store, std::string_view build) {
  store_ = store;
  keys_.resize(grid_.size());
  const std::string shared = shared_key(capture_, options_, build);
  std::size_t taken = 0;
  for (const std::size_t point : unfinished()) {
    const std::string own =
        source_ ? fmt::format("{} {}", source_->digest, fmt::join(grid_.constants(point), ";"))
                : "";
    keys_[point] = point_key(shared + own, grid_.machine(point, capture_.machine));
    if (std::optional<PointResult> result = store.find(keys_[point])) {
      results_[point] = std::move(*result);
      ++taken;
    }
  }
  return taken;
}

std::vector<std::size_t> ParameterSweep::unfinished() const {
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < results_.size(); ++point) {
    const PointOutcome outcome = results_[point].outcome;
    if (outcome == PointOutcome::kMissing || outcome == PointOutcome::kCrash) {
      points.push_back(point);
    }
  }
  return points;
}

void ParameterSweep::run(const PoolOptions& pool) {
  const std::vector<std::size_t> points = unfinished();
  const auto task = [&](std::size_t index) {
    // This is the child's copy of the capture.
    capture_.machine = grid_.machine(points[index], capture_.machine);
    try {
      if (source_) capture_ = source_->assemble(grid_.constants(points[index]), capture_.machine);
      return to_text(run_point(capture_, options_));
    } catch (const InputError& error) {
      return to_text(refusal(error));
    } catch (const std::bad_alloc&) {
      // A crash, so that the point runs again when the sweep is resumed.
      return to_text({.outcome = PointOutcome::kCrash, .error = "out of memory"});
    }
  };
  const auto done = [&](std::size_t index, const TaskResult& ended) {
    const PointResult crash{.outcome = PointOutcome::kCrash,
                            .error = ended.failed ? ended.text : "ended without a result"};
    PointResult& result = results_[points[index]];
    result = ended.failed ? crash : point_from_text(ended.text).value_or(crash);
    if (store_) store_->save(keys_[points[index]], result);
  };
  run_in_processes(points.size(), task, done, pool);
}

}  // namespace ktsim
