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
/// only on `TimeReached` and `RoundBegan`: they come from outside SystemC's kernel, which could not
/// go on after the error of a full disk.
class Trace {
 public:
  virtual ~Trace() = default;
  /// A format that holds a whole card is given each mesh after the first, before the run.
  virtual void add_mesh(Context& /*context*/, const TraceScope& /*scope*/) {}
  /// The report is that of all meshes, and of the run so far if it was stopped.
  virtual void finish(const Report& report) = 0;
};

}  // namespace ktsim
