// One run of a sweep, boiled down to a row.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/run.h"

namespace ktsim {

enum class PointOutcome : std::uint8_t {
  kMissing,  ///< It has not run yet.
  kOk,
  kFault,
  kHang,
  kRefused,  ///< A key does not take its value.
  kCrash,    ///< Its process died, or met a bug in ktsim.
};

std::string_view to_string(PointOutcome outcome);

struct PointResult {
  PointOutcome outcome = PointOutcome::kMissing;
  std::string error{};  ///< One line. Empty unless it is wrong, or has not run to an end.
  Verdict verdict = Verdict::kUnchecked;
  std::int64_t saturated = 0;
  std::optional<Cycles> cycles{};
  std::optional<double> cluster_busy{};  ///< The mean over the mesh's units of that kind.
  std::optional<double> vector_busy{};
  std::vector<std::string> hazards{};  ///< The ids of errors and errata, in alphabetical order.
  std::optional<Cycles> least_slack{};
  std::string digest{};  ///< Of the bytes of all reads. Empty unless the capture ran to its end.
  std::optional<std::int64_t> conflicts{};
  std::optional<Cycles> stall_cycles{};
  std::optional<Cycles> one_port_cycles{};
  std::optional<std::int64_t> ram_bits{};
  std::optional<std::int64_t> queue_bits{};
};

/// Runs in this process. `options.output` is not used.
PointResult run_point(const Capture& capture, RunOptions options);

/// The form in which a result leaves its process, and waits on disk.
std::string to_text(const PointResult& result);
/// Nothing if the text is damaged.
std::optional<PointResult> point_from_text(std::string_view text);

/// Digests of all that a result depends on: of what a sweep's points share, and then of that with
/// one point's machine. `build` tells one ktsim from another.
std::string shared_key(const Capture& capture, const RunOptions& options, std::string_view build);
std::string point_key(std::string_view shared, const Machine& machine);

}  // namespace ktsim
