// Runs traps and the float64 shadow beside a simulation, each on a follower of its own.
#pragma once

#include "testbench/debug/shadow.h"
#include "testbench/debug/traps.h"
#include "testbench/engine/devices.h"
#include "testbench/engine/follower.h"
#include "testbench/engine/simulation.h"

namespace ktsim {

class Analysis {
 public:
  /// `report` is the first mesh's, and gets the trap.
  Analysis(const Machine& machine, const RunOptions& options, const Simulation& real,
           Report& report);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  /// The real machine has been restored.
  void start_from(Devices devices);
  void follow(const Op& op);
  /// None unless there is a shadow. The real machine is between rounds, or has stopped for good.
  [[nodiscard]] std::optional<ShadowReport> shadow_report();

 private:
  void finish_round();

  const Simulation& real_;
  Report& report_;
  std::optional<Follower> trapped_;
  std::deque<Traps> traps_;
  std::optional<Follower> shadowed_;
  std::optional<Shadow> shadow_;
  std::optional<std::size_t> round_;  ///< That the shadow has yet to measure.
};

}  // namespace ktsim
