// A file that follows the stream of observations.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "isa/machine/context.h"
#include "testbench/report/report.h"
#include "testbench/trace/scope.h"

namespace ktsim {

/// The file appears when `finish` is called, and not otherwise. In the timed mode a trace writes
/// only on `TimeReached` and `RoundBegan`: they come from outside SystemC's kernel, which would
/// turn the error of a full disk into one of its own.
class Trace {
 public:
  virtual ~Trace() = default;
  /// The report is that of the run so far, if it was stopped.
  virtual void finish(const Report& report) = 0;
};

/// `run.vcd` for the first mesh, then `run.mesh1.vcd`.
std::filesystem::path trace_of_mesh(int mesh, std::filesystem::path path);

/// Every file that these traces of so many meshes write.
std::vector<std::filesystem::path> trace_files(const std::vector<std::filesystem::path>& traces,
                                               int meshes);

/// The extension picks the format. Throws `InputError` for one that is unknown, or that needs
/// cycles which the mode does not have.
std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, Context& context,
                                  const TraceScope& scope, Timing timing);

}  // namespace ktsim
