// Counts the timed mode's work on the benchmark examples, from outside the models.
#include <benchmark/benchmark.h>

#include <filesystem>

#include "testbench/run.h"

namespace ktsim {
namespace {

/// Only the counters mean anything. With this observer every round is simulated.
void events(benchmark::State& state, const char* example) {
  const Capture capture =
      load_capture(std::filesystem::path(KTSIM_SOURCE_DIR) / "examples" / example);
  double transactions = 0;
  double hops = 0;
  RunOptions options;
  options.observe = [&](EventStream& stream) {
    stream.subscribe<RunMoved>([&](const RunMoved& event) {
      ++transactions;
      hops += static_cast<double>(1 + event.later.size());
    });
  };
  double cycles = 0;
  for ([[maybe_unused]] auto _ : state) {
    cycles = static_cast<double>(run_capture(capture, options).cycles());
  }
  state.counters["hops/cycle"] = hops / cycles;
  state.counters["transactions/cycle"] = transactions / cycles;
}
BENCHMARK_CAPTURE(events, transformer_block, "transformer_block")->Iterations(1);
BENCHMARK_CAPTURE(events, matmul_512x1024x512, "matmul_512x1024x512")->Iterations(1);

}  // namespace
}  // namespace ktsim
