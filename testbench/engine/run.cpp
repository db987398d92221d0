// Puts a device, its observers and the host together.
#include "testbench/run.h"

#include "isa/base/error.h"
#include "testbench/engine/replay.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/host/driver.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/flight_recorder.h"

namespace ktsim {
namespace {

Report run_once(const Capture& capture, const RunOptions& options) {
  std::size_t given = 0;
  std::size_t made = 0;
  RunOptions own = options;
  if (options.output) {
    own.output = [&](std::span<const std::byte> bytes) {
      made += bytes.size();
      if (made > given) options.output(bytes.last(made - std::exchange(given, made)));
    };
  }
  try {
    CaptureReplay replay(capture, own);
    replay.simulation().can_start_again();
    return replay.run();
  } catch (const TracesWokeLate&) {
    made = 0;
    return CaptureReplay(capture, own).run();
  }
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
  if (report.stopped) return report;
  if (!trigger) {
    // An older trace would pass for this run's.
    std::error_code ignored;
    for (const auto& path : trace_files(options.traces, capture.machine.meshes)) {
      if (std::filesystem::is_regular_file(path, ignored))
        std::filesystem::remove(output_target(path), ignored);
    }
    return report;
  }

  RunOptions second = options;
  second.output = nullptr;
  second.observe = nullptr;
  second.firmware.console = nullptr;
  second.trace_filter.absolute = {trigger->count - (options.flight_cycles - 1), trigger->count};
  return run_once(capture, second);
}

}  // namespace

Report run_capture(const Capture& capture, const RunOptions& options) {
  const TraceFilter& filter = options.trace_filter;
  if (options.timing == Timing::kFast && (options.flight_cycles > 0 || filter.cycles != Span{})) {
    throw InputError("a window of cycles needs cycles, which the fast mode does not have");
  }
  const bool has_parts =
      options.timed_rounds || options.stop_after_round || !options.resume.empty();
  if (has_parts && (options.flight_cycles > 0 || options.firmware.image)) {
    throw InputError(
        "the flight recorder and the control core need the whole run in one mode, from its start");
  }
  const bool records = options.flight_cycles > 0 && !options.traces.empty();
  return records ? run_with_flight_recorder(capture, options) : run_once(capture, options);
}

}  // namespace ktsim
