// Follows a run, and gives its timeline to a format.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "testbench/trace/timeline/agent_work.h"
#include "testbench/trace/timeline/loads.h"
#include "testbench/trace/timeline/named_work.h"
#include "testbench/trace/timeline/states.h"
#include "testbench/trace/timeline/transfers.h"
#include "testbench/trace/timeline/work.h"

namespace ktsim::timeline {

/// The sink is called only on `TimeReached`, on `RoundBegan` and from `finish`.
class Recorder {
 public:
  Recorder(Context& context, const TraceScope& scope, Sink& sink);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  void on(const TimeReached& event) { advance(event.cycle); }
  void on(const OpNamed& event) { named_ = event; }
  void on(const RoundBegan& event);
  void on(const RoundEnded& event);
  void on(const FlitMoved& event) { reached_ = std::max(reached_, event.cycle + 1); }
  void on(const HazardSeen& event);
  void on(const Saturated& event);

  void finish(const Report& report);

  /// Each round's cycle 0.
  [[nodiscard]] const std::vector<Cycle>& round_starts() const { return round_starts_; }

 private:
  void advance(Cycle cycle);
  void close_round(Cycle end);
  void mark(NodeId node, Cycle cycle, std::string_view category, std::string_view name);

  int mesh_;
  Tracks tracks_;
  NamedWork named_work_;
  Work work_;
  AgentWork agent_work_;
  States states_;
  Transfers transfers_;
  Loads loads_;
  std::vector<Cycle> round_starts_;
  std::optional<Slice> round_;
  Cycle round_end_;
  OpNamed named_;
  std::string round_names_;
  std::map<std::pair<TrackId, std::string>, Cycle> last_marked_;
  Cycle reached_;  ///< Flits count too, since a run can be stopped between two `TimeReached`.
};

}  // namespace ktsim::timeline
