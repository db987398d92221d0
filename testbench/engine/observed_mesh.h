// One mesh of a simulation: its context, and all that observes it.
#pragma once

#include "testbench/engine/checker.h"
#include "testbench/engine/foreign_units.h"
#include "testbench/engine/simulation.h"
#include "testbench/report/profiler.h"
#include "testbench/report/round_recorder.h"
#include "testbench/trace/trace.h"

namespace ktsim {

struct Simulation::Observed {
  Observed(const Machine& machine, int mesh, const RunOptions& options, const std::string& source,
           Observed* first, CheckRelay* relay);

  Context context;
  Report report;
  std::optional<ForeignUnits> foreign;
  std::optional<RoundRecorder> recorder;
  std::optional<Profiler> profiler;
  std::optional<Context> echo;  ///< What the checks follow, if a relay lies between.
  std::optional<Checker> checker;
  std::optional<TraceScope> scope;
  std::vector<std::unique_ptr<Trace>> traces;
  bool is_watched = false;  ///< The caller follows what only a simulated round shows.
  // How far `take_news` has come.
  std::size_t round_told = 0;
  std::size_t faults_told = 0;
  std::int64_t saturated_told = 0;
};

}  // namespace ktsim
