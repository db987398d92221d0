// Picks the changes of the machine that are worth a run, and runs them.
#include "testbench/sweep/what_if.h"

#include <fmt/format.h>

#include "testbench/input/machine_file.h"
#include "testbench/report/breakdown.h"
#include "testbench/sweep/point.h"

namespace ktsim {
namespace {

std::vector<Advice> worth_trying(const Report& report) {
  const Machine& machine = report.machine;
  const Cost cost = report.cost();
  const Breakdown breakdown(report);
  std::vector<Advice> all;
  const auto consider = [&](std::initializer_list<Cause> causes, const char* id,
                            std::string_view change, const char* key, const std::string& value) {
    const auto cycles_of = [&](const Cost& part) {
      Cycles sum = 0;
      for (const Cause cause : causes) sum += part.path[cause];
      return sum;
    };
    if (cycles_of(cost) == 0 || 10 * cycles_of(cost) < cost.cycles()) return;
    const CostRow& most = *std::ranges::max_element(
        breakdown.kernels, {}, [&](const CostRow& kernel) { return cycles_of(kernel.cost); });
    all.push_back(
        {.id = id,
         .summary = fmt::format("{} would help{}.", change,
                                most.name == kUnnamed ? "" : ", most of all " + most.name),
         .set = {{key, value}}});
  };
  // A quarter is about what the next speed grade of a DRAM gives.
  if (const int latency = machine.dram_read_latency; latency >= 4) {
    consider({Cause::kMemory, Cause::kPort, Cause::kMover}, "faster-dram",
             "A DRAM with a quarter less read latency", "dram_read_latency",
             std::to_string(latency - latency / 4));
  }
  if (!machine.pumped && cost.macs != 0)
    consider({Cause::kCompute}, "pumped-clusters", "Double-pumped clusters", "pumped", "true");
  if (const int access = machine.host_access_cycles; access >= 4) {
    consider({Cause::kHost}, "faster-host", "A host that reaches the registers twice as fast",
             "host_access_cycles", std::to_string(access / 2));
  }
  return all;
}

}  // namespace

void add_machine_advice(Report& report, const Capture& capture, RunOptions options,
                        const std::optional<PoolOptions>& pool) {
  // A checkpoint fits no other machine.
  if (report.stopped || report.program_is_wrong() || !options.resume.empty()) return;
  options.traps = {};
  options.shadow = false;
  options.traces.clear();
  options.observe = nullptr;
  std::vector<Advice> tried = worth_trying(report);
  const auto task = [&](std::size_t index) {
    Capture changed = capture;
    for (const auto& [key, value] : tried[index].set) set_key(changed.machine, key, value);
    return to_text(run_point(changed, options));
  };
  const auto done = [&](std::size_t index, const TaskResult& ended) {
    if (ended.failed) throw InternalError(tried[index].id + ": " + ended.text);
    const PointResult result = point_from_text(ended.text).value_or(PointResult{});
    if (result.cycles && result.verdict == report.verdict())
      tried[index].cycles_saved = report.cycles() - *result.cycles;
  };
  if (pool) run_in_processes(tried.size(), task, done, *pool);
  for (std::size_t index = 0; !pool && index < tried.size(); ++index)
    done(index, {false, task(index)});
  report.advice.insert(report.advice.end(), tried.begin(), tried.end());
  rank(report.advice, report.cycles());
}

}  // namespace ktsim
