// One machine with its observers and its host, for as long as something drives it.
#pragma once

#include "testbench/hazards/checker.h"
#include "testbench/report/profiler.h"
#include "testbench/report/round_recorder.h"
#include "testbench/run.h"
#include "testbench/trace/trace.h"

namespace ktsim {

/// Thrown through the host's calls when `RunOptions::should_stop` says yes.
struct Stopped {};

class Simulation {
 public:
  /// Throws `InputError` if a trace cannot be written. `source` is the name that messages use.
  Simulation(const Machine& machine, RunOptions options, std::string source);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] Device& device() { return *device_; }

  /// What has been found so far. A run that was stopped has no findings.
  Report report(const std::optional<Hang>& hang, bool stopped = false);
  /// Writes the traces. Nothing may run afterwards.
  void finish(Report& report);

 private:
  RunOptions options_;
  Context context_;
  Report report_;
  RoundRecorder recorder_;
  std::optional<Profiler> profiler_;
  std::optional<Checker> checker_;
  std::optional<TraceScope> scope_;
  std::vector<std::unique_ptr<Trace>> traces_;
  std::unique_ptr<Device> device_;
};

}  // namespace ktsim
