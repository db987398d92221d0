// The loosely timed accelerator: its speed beside the fast mode's, and its estimate's error.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "testbench/engine/devices.h"
#include "testbench/run.h"
#include "tests/support/platform.h"

namespace ktsim::test {
namespace {

const std::filesystem::path kBundled = std::filesystem::path(KTSIM_SOURCE_DIR) / "examples";

enum class Engine : std::uint8_t { kLooselyTimed, kFastMode, kFastModeUnchecked };

void platform(benchmark::State& state, const char* example, Engine engine) {
  const Capture capture = load_capture(kBundled / example);
  for (auto _ : state) {
    if (engine == Engine::kLooselyTimed) {
      PlainPlatform(capture.machine, Timing::kFast).play(capture);
    } else {
      run_capture(capture, {.timing = Timing::kFast,
                            .hazards = {.check = engine == Engine::kFastMode},
                            .output = [](auto /*bytes*/) {}});
    }
  }
}

/// Over the recordings that end, against the timed mode's cycles, which are the RTL's.
void estimate(benchmark::State& state, const char* variable, const char* bundled) {
  const char* named = std::getenv(variable);
  std::vector<double> errors;
  for (auto _ : state) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(
             named != nullptr ? named : kBundled / bundled)) {
      if (entry.path().filename() != "capture.json") continue;
      const Capture capture = load_capture(entry.path());
      const Report timed = run_capture(capture);
      if (timed.outcome() == Outcome::kHang || timed.cycles() == 0) continue;
      PlainPlatform loose(capture.machine, Timing::kFast);
      loose.play(capture);
      errors.push_back(100.0 * static_cast<double>(std::abs(loose.cycles - timed.cycles())) /
                       static_cast<double>(timed.cycles()));
    }
  }
  std::ranges::sort(errors);
  state.counters["recordings"] = static_cast<double>(errors.size());
  state.counters["median_%"] = errors.at(errors.size() / 2);
  state.counters["nine_in_ten_%"] = errors.at(errors.size() * 9 / 10);
  state.counters["worst_%"] = errors.back();
}

const bool kPlatformsAreRegistered = [] {
  for (const char* example : {"transformer_block", "matmul_512x1024x512"}) {
    for (const auto& [name, engine] :
         {std::pair("loosely_timed", Engine::kLooselyTimed),
          std::pair("fast_mode", Engine::kFastMode),
          std::pair("fast_mode_unchecked", Engine::kFastModeUnchecked)}) {
      benchmark::RegisterBenchmark(fmt::format("platform/{}/{}", example, name).c_str(), platform,
                                   example, engine)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RegisterBenchmark("platform/estimate/mesh", estimate, "KTSIM_CORPUS", "recordings")
      ->Iterations(1);
  benchmark::RegisterBenchmark("platform/estimate/card", estimate, "KTSIM_CARD_CASES", "card")
      ->Iterations(1);
  return true;
}();

}  // namespace
}  // namespace ktsim::test
