// One machine with its observers, for as long as something drives it.
#pragma once

#include "testbench/run.h"

namespace ktsim {

/// These two are thrown through the host's calls: when `RunOptions::should_stop` says yes, and at
/// the first operation after a foreign unit has failed.
struct Stopped {};
struct ForeignUnitFailed {};

class Simulation {
 public:
  /// Throws `InputError` if a trace cannot be written. `source` is the name that messages use.
  Simulation(const Machine& machine, RunOptions options, const std::string& source);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// The first mesh's.
  [[nodiscard]] const Context& context() const;
  [[nodiscard]] std::vector<HostedMesh> meshes() const;

  /// What has been found so far. A run that was stopped has no findings. With foreign units it can
  /// be called only once.
  Report report(const std::optional<Hang>& hang, bool stopped = false);
  /// Writes the traces. Nothing may run afterwards.
  void finish(Report& report);

 private:
  struct Observed;

  RunOptions options_;
  std::vector<std::unique_ptr<Observed>> meshes_;
  std::vector<std::unique_ptr<Device>> devices_;
};

}  // namespace ktsim
