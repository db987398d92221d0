// Puts a device, its observers and the host together.
#include "testbench/run.h"

#include "isa/base/error.h"
#include "testbench/engine/firmware_host.h"
#include "testbench/engine/simulation.h"
#include "testbench/engine/trace_formats.h"
#include "testbench/host/driver.h"
#include "testbench/io/output_file.h"
#include "testbench/trace/flight_recorder.h"

namespace ktsim {
namespace {

Report run_once(const Capture& capture, const RunOptions& options) {
  Simulation simulation(capture.machine, options, capture.source, !options.firmware.image);
  simulation.allow(capture);
  std::optional<Hang> hang;
  std::optional<FirmwareReport> firmware;
  bool stopped = false;
  try {
    if (options.firmware.image) {
      FirmwareResult result =
          run_firmware(capture, simulation.meshes(), simulation.listener(), options);
      hang = std::move(result.hang);
      firmware = std::move(result.report);
    } else {
      hang = replay(capture, simulation.meshes(), options.output, simulation.listener());
    }
  } catch (const Stopped&) {
    stopped = true;
  } catch (const ForeignUnitFailed&) {
    // The next step puts it in the report.
  }
  Report report = simulation.report(hang, stopped);
  report.firmware = std::move(firmware);
  report.clamped_inputs = capture.clamped_inputs;
  simulation.finish(report);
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
  const bool records = options.flight_cycles > 0 && !options.traces.empty();
  return records ? run_with_flight_recorder(capture, options) : run_once(capture, options);
}

}  // namespace ktsim
