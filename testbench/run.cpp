// Puts a device, its observers and the host together.
#include "testbench/run.h"

#include "testbench/hazards/checker.h"
#include "testbench/report/hang_text.h"
#include "testbench/report/profiler.h"
#include "testbench/report/round_recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {

Report run_capture(const Capture& capture, const RunOptions& options) {
  Context context(capture.machine, options.numerics, options.step_limit);
  Report report;
  report.source = capture.source;
  report.machine = context.machine();
  report.timing = options.timing;
  report.numerics = options.numerics;

  RoundRecorder recorder(context, report);
  std::optional<Profiler> profiler;
  if (options.timing == Timing::kTimed) profiler.emplace(context, report.profile.emplace());
  std::optional<Checker> checker;
  if (options.hazards.check) checker.emplace(context, options.timing);
  std::vector<std::unique_ptr<Trace>> traces;
  traces.reserve(options.traces.size());
  for (const auto& path : options.traces)
    traces.push_back(open_trace(path, context, options.timing));
  if (options.observe) options.observe(context.events());

  const std::unique_ptr<Device> device = make_device(options.timing, context);
  const std::optional<Hang> hang = replay(capture, *device, context, options.output);
  if (hang) report.hang = describe(*hang, context.machine().map);
  if (checker) checker->finish(hang, options.hazards, report);
  for (const auto& trace : traces) trace->finish();
  return report;
}

}  // namespace ktsim
