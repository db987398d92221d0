// Slices for what each unit's cycles go to: work, or a stall with its cause.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "testbench/report/report.h"
#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

/// It shares cycles out as the `Profiler` does, so the slices add up to the report's figures.
class States {
 public:
  States(Context& context, Tracks& tracks);

  void on(const ActivityChanged& event);
  void on(const CreditChanged& event);

  void begin_round(Cycle cycle);
  void end_round(Cycle cycle);
  void advance(Cycle cycle);
  void finish(Cycle end);

 private:
  struct Unit {
    TrackId track = kHidden;
    std::deque<ActivityChanged> changes;  ///< A unit may be ahead of the end of a round.
    Activity activity = Activity::kIdle;
    Cycle since;
    std::optional<Slice> stall;  ///< It may yet grow.
    std::optional<Slice> busy;   ///< The work since that stall.
  };

  /// Accounts for the unit's present activity up to `end`.
  void account(Unit& unit, Cycle end, bool work_follows);
  void add(Unit& unit, Stretch stretch, Use use);
  void hand_over(Unit& unit);
  void add_starvation(Stretch stretch);

  Tracks& tracks_;
  std::map<NodeId, Unit> units_;
  std::vector<Stretch> starved_;  ///< When this round's dispatch had no credit.
  bool in_round_ = false;
};

}  // namespace ktsim::timeline
