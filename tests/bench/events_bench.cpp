// Counts SystemC's work on the benchmark examples, from outside the models.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <benchmark/benchmark.h>

#include <cstdint>
#include <filesystem>
#include <systemc>
#include <vector>

#include "testbench/run.h"

namespace ktsim {
namespace {

/// Each of the models' events wakes one method, so a firing is an activation.
struct FiringCounter {
  std::int64_t firings = 0;
  std::int64_t time_steps = 0;
  sc_core::sc_time last;

  void watch(const std::vector<sc_core::sc_object*>& objects) {
    for (sc_core::sc_object* object : objects) {
      if (dynamic_cast<sc_core::sc_module*>(object) == nullptr) continue;
      for (const sc_core::sc_event* event : object->get_child_events()) watch(*event);
      watch(object->get_child_objects());
    }
  }

  void watch(const sc_core::sc_event& event) {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.dont_initialize();
    options.set_sensitivity(&event);
    sc_core::sc_spawn([this] { count(); }, nullptr, &options);
  }

  void count() {
    ++firings;
    if (last != sc_core::sc_time_stamp()) ++time_steps;
    last = sc_core::sc_time_stamp();
  }
};

/// The counting takes time of its own, so only the counters mean anything.
void events(benchmark::State& state, const char* example) {
  const Capture capture =
      load_capture(std::filesystem::path(KTSIM_SOURCE_DIR) / "examples" / example);
  FiringCounter counter;
  std::int64_t hops = 0;
  RunOptions options;
  options.observe = [&](EventStream& stream) {
    // The run's kernel is the current one only while it runs, so the first flit attaches.
    stream.subscribe<FlitMoved>([&](const FlitMoved& /*event*/) {
      if (hops++ == 0) counter.watch(std::vector(sc_core::sc_get_top_level_objects()));
    });
  };
  double cycles = 0;
  for ([[maybe_unused]] auto _ : state) {
    cycles = static_cast<double>(run_capture(capture, options).cycles());
  }
  state.counters["activations/cycle"] = static_cast<double>(counter.firings) / cycles;
  state.counters["time_steps/cycle"] = static_cast<double>(counter.time_steps) / cycles;
  state.counters["hops/cycle"] = static_cast<double>(hops) / cycles;
}
BENCHMARK_CAPTURE(events, transformer_block, "transformer_block")->Iterations(1);
BENCHMARK_CAPTURE(events, matmul_512x1024x512, "matmul_512x1024x512")->Iterations(1);

}  // namespace
}  // namespace ktsim
