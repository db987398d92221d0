// Replays a capture: the library's front door.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "testbench/host/host.h"
#include "testbench/input/capture.h"
#include "testbench/report/report.h"

namespace ktsim {

struct RunOptions {
  Timing timing = Timing::kTimed;
  Numerics numerics = Numerics::kRtl;
  std::int64_t step_limit = kDefaultStepLimit;
  HazardOptions hazards{};
  OutputSink output{};
  std::vector<std::filesystem::path> traces{};
  /// Called before the run, to subscribe to its observations.
  std::function<void(EventStream&)> observe{};
};

/// A fault or a hang is the report's outcome. Throws `InputError` if a trace cannot be written.
Report run_capture(const Capture& capture, const RunOptions& options = {});

}  // namespace ktsim
