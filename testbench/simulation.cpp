// Subscribes the observers in the order in which they depend on one another.
#include "testbench/simulation.h"

#include "testbench/report/hang_text.h"

namespace ktsim {
namespace {

/// These events come from outside SystemC's kernel, so an exception can pass through their senders.
void poll(EventStream& events, const RunOptions& options) {
  const auto check = [&options](const auto& /*event*/) {
    if (options.should_stop()) throw Stopped();
  };
  events.subscribe<HostAccessed>(check);
  events.subscribe<RoundBegan>(check);
  events.subscribe<TimeReached>(check);
  if (options.timing == Timing::kTimed) return;
  events.subscribe<InstructionBegan>(check);
  events.subscribe<KernelStepBegan>(check);
}

}  // namespace

Simulation::Simulation(const Machine& machine, RunOptions options, std::string source)
    : options_(std::move(options)),
      context_(machine, options_.numerics, options_.step_limit),
      recorder_(context_, report_) {
  report_.source = std::move(source);
  report_.machine = context_.machine();
  report_.timing = options_.timing;
  report_.numerics = options_.numerics;

  if (options_.should_stop) poll(context_.events(), options_);
  if (options_.timing == Timing::kTimed) profiler_.emplace(context_, report_.profile.emplace());
  if (options_.hazards.check) checker_.emplace(context_, options_.timing);
  scope_.emplace(context_, options_.trace_filter);
  for (const auto& path : options_.traces)
    traces_.push_back(open_trace(path, context_, *scope_, options_.timing));
  if (options_.observe) options_.observe(context_.events());
  device_ = make_device(options_.timing, context_);
}

Report Simulation::report(const std::optional<Hang>& hang, bool stopped) {
  Report report = report_;
  report.stopped = stopped;
  if (hang) report.hang = describe(*hang, context_.machine().map);
  if (checker_ && !stopped) checker_->finish(hang, options_.hazards, report);
  return report;
}

void Simulation::finish(Report& report) {
  for (const auto& trace : traces_) trace->finish(report);
  report.traced = !traces_.empty();
}

}  // namespace ktsim
