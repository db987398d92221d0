// One machine with its observers, for as long as something drives it.
#pragma once

#include "testbench/run.h"

namespace ktsim {

/// These two are thrown through the host's calls: when `RunOptions::should_stop` says yes, and at
/// the first operation after a foreign unit has failed.
struct Stopped {};
struct ForeignUnitFailed {};

/// What has been found since the last look, in the words of the command.
struct News {
  std::string faults;
  std::string failures;
  std::string warnings;  ///< Findings that do not fail the run.
  std::string saturation;
};

class Accountant;
class Twin;

class Simulation {
 public:
  /// Throws `InputError` if a trace cannot be written. `source` is the name that messages use.
  /// `writes_last` promises that the bytes of each write stay valid to the end.
  Simulation(const Machine& machine, RunOptions options, const std::string& source,
             bool writes_last = false);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// The first mesh's.
  [[nodiscard]] const Context& context() const;
  [[nodiscard]] Cycles cycles() const;
  [[nodiscard]] std::vector<HostedMesh> meshes() const;
  /// For the driver of those meshes. Without it no erratum is judged.
  [[nodiscard]] OpListener listener();
  /// Takes on a capture's list. Throws `InputError` for an unknown id.
  void allow(const Capture& capture);

  /// It may be asked in the middle of a round. With `again`, a finding that has failed is news once
  /// more whenever it does more harm.
  News take_news(bool again);
  /// What has been found so far. With foreign units it can be called only once.
  Report report(const std::optional<Hang>& hang, bool stopped = false);
  /// Writes the traces. Nothing may run afterwards.
  void finish(Report& report);

 private:
  struct Observed;

  RunOptions options_;
  std::vector<std::unique_ptr<Observed>> meshes_;
  std::unique_ptr<Accountant> accountant_;  ///< Null in the fast mode.
  std::vector<std::unique_ptr<Device>> devices_;
  std::unique_ptr<Twin> twin_;  ///< Null if no erratum can be found.
};

}  // namespace ktsim
