// Replays a capture: the library's front door.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "isa/rv32/image.h"
#include "sc_models/make_bank.h"
#include "sc_models/seat.h"
#include "testbench/debug/trap_kinds.h"
#include "testbench/host/host.h"
#include "testbench/input/capture.h"
#include "testbench/report/report.h"
#include "testbench/trace/scope.h"

namespace ktsim {

/// With an image, the control core runs it and drives the rounds. docs/control-core.md says how.
struct FirmwareOptions {
  std::shared_ptr<const rv32::Image> image{};
  std::int64_t instruction_limit = 100'000'000;
  std::function<void(char)> console{};
};

struct RunOptions {
  Timing timing = Timing::kTimed;
  Numerics numerics = Numerics::kRtl;
  std::int64_t step_limit = kDefaultStepLimit;
  HazardOptions hazards{};
  OutputSink output{};
  std::vector<std::filesystem::path> traces{};
  TraceFilter trace_filter{};
  /// If not zero, the traces show only this many cycles, up to the first fault, hang, error or
  /// erratum. A run with none of those writes no trace.
  Cycles flight_cycles = 0;
  /// Asked often. If it says yes the run stops, and its traces are written as far as they have
  /// come.
  std::function<bool()> should_stop{};
  /// Called before the run, to subscribe to its observations. A run that traces only later rounds
  /// may have to start again, and then calls it again.
  std::function<void(EventStream&)> observe{};
  /// Units that take the place of models, in the timed mode. Unless all are in lockstep, no
  /// hazards are checked: the checks follow data from unit to unit, and see into models alone.
  std::vector<Seat> seats{};
  /// With seats, it is a hang if the models rest and no flit has crossed a port for this long.
  Cycles silent_cycles = 100'000;
  /// For the nodes of a token, in place of the models that it was added with.
  MakeUnitModel models{};
  FirmwareOptions firmware{};
  /// Models or monitors that take the place of L1 banks, in the timed mode.
  MakeBank banks{};
  /// A timed round that cannot differ from an earlier one takes that one's timing, to the same
  /// report. docs/performance.md says when.
  bool reuse_rounds = true;
  /// From 2 on, the checks of a fast replay get a thread of their own. With 0 they do if it is long
  /// and there is a second core. The results are the same.
  int threads = 0;

  // docs/debugging.md explains these.
  std::optional<Span> timed_rounds{};  ///< The others are fast, whatever `timing` says.
  std::optional<std::size_t> stop_after_round{};
  std::filesystem::path checkpoint{};  ///< Written at that stop.
  std::filesystem::path resume{};
  TrapKinds traps{};
  bool shadow = false;
};

/// A fault or a hang is the report's outcome. Throws `InputError` if a trace cannot be written.
Report run_capture(const Capture& capture, const RunOptions& options = {});

}  // namespace ktsim
