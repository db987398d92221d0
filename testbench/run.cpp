// Puts a device, its observers and the host together.
#include "testbench/run.h"

#include "isa/base/error.h"
#include "testbench/hazards/checker.h"
#include "testbench/report/hang_text.h"
#include "testbench/report/profiler.h"
#include "testbench/report/round_recorder.h"
#include "testbench/timed/foreign_units.h"
#include "testbench/timed/timed_device.h"
#include "testbench/trace/flight_recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {
namespace {

struct Stopped {};
struct ForeignUnitFailed {};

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

/// A failure ends the round in which it comes. This keeps the host from going on.
void stop_after_failure(EventStream& events, const ForeignUnits& foreign) {
  const auto check = [&foreign](const auto& /*event*/) {
    if (foreign.failed()) throw ForeignUnitFailed();
  };
  events.subscribe<HostAccessed>(check);
  events.subscribe<RoundBegan>(check);
}

Report run_once(const Capture& capture, const RunOptions& options) {
  Context context(capture.machine, options.numerics, options.step_limit);
  Report report;
  report.source = capture.source;
  report.machine = context.machine();
  report.timing = options.timing;
  report.numerics = options.numerics;

  if (options.should_stop) poll(context.events(), options);
  std::optional<ForeignUnits> foreign;
  if (!options.seats.empty()) {
    foreign.emplace(context, options.seats, options.silent_cycles, report);
    stop_after_failure(context.events(), *foreign);
  }
  RoundRecorder recorder(context, report);
  std::optional<Profiler> profiler;
  if (options.timing == Timing::kTimed) profiler.emplace(context, report.profile.emplace());
  std::optional<Checker> checker;
  if (options.hazards.check && !foreign) checker.emplace(context, options.timing);
  const TraceScope scope(context, options.trace_filter);
  std::vector<std::unique_ptr<Trace>> traces;
  traces.reserve(options.traces.size());
  for (const auto& path : options.traces)
    traces.push_back(open_trace(path, context, scope, options.timing));
  if (options.observe) options.observe(context.events());

  const std::unique_ptr<Device> device =
      foreign ? make_timed_device(context, &*foreign) : make_device(options.timing, context);
  try {
    const std::optional<Hang> hang = replay(capture, *device, context, options.output);
    if (hang) report.hang = describe(*hang, context.machine().map);
    if (checker) checker->finish(hang, options.hazards, report);
  } catch (const Stopped&) {
    report.stopped = true;
  } catch (const ForeignUnitFailed&) {
    // The next step puts it in the report.
  }
  if (foreign) foreign->finish();
  for (const auto& trace : traces) trace->finish(report);
  report.traced = !traces.empty();
  return report;
}

Report run_with_flight_recorder(const Capture& capture, const RunOptions& options) {
  {
    // A trace that cannot be written is refused before the run, and this leaves no file.
    Context context(capture.machine);
    const TraceScope scope(context, options.trace_filter);
    for (const auto& path : options.traces) open_trace(path, context, scope, options.timing);
  }
  std::optional<FlightRecorder> recorder;
  RunOptions first = options;
  first.traces.clear();
  first.observe = [&](EventStream& events) {
    recorder.emplace(events);
    if (options.observe) options.observe(events);
  };
  Report report = run_once(capture, first);
  const std::optional<Cycle> trigger = recorder->trigger(report);
  if (!trigger || report.stopped) return report;

  RunOptions second = options;
  second.output = nullptr;
  second.observe = nullptr;
  second.trace_filter.absolute = {trigger->count - (options.flight_cycles - 1), trigger->count};
  return run_once(capture, second);
}

}  // namespace

Report run_capture(const Capture& capture, const RunOptions& options) {
  const TraceFilter& filter = options.trace_filter;
  if (options.timing == Timing::kFast && (options.flight_cycles > 0 || filter.cycles != Span{})) {
    throw InputError("a window of cycles needs cycles, which the fast mode does not have");
  }
  if (options.timing == Timing::kFast && !options.seats.empty()) {
    throw InputError("a foreign unit needs the timed mode");
  }
  const bool records = options.flight_cycles > 0 && !options.traces.empty();
  return records ? run_with_flight_recorder(capture, options) : run_once(capture, options);
}

}  // namespace ktsim
