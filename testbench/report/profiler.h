// Counts where the time went: each unit's cycles, each link's flits and each bank's accesses.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "isa/machine/context.h"
#include "testbench/report/report.h"

namespace ktsim {

class Archive;

/// Idle cycles are split further, by whether the unit has work to come.
Use use_of(Activity activity);

/// A unit's cycles are counted within rounds only, so that they add up to the run's.
class Profiler {
 public:
  /// Subscribes, and from then on fills in `profile`.
  Profiler(Context& context, Profile& profile);

  void on(const RoundBegan& event);
  void on(const RoundEnded& event);
  void on(const TimeReached& event) { count_until(event.cycle); }
  void on(const ActivityChanged& event);
  void on(const CreditChanged& event);
  void on(const InstructionBegan& event);
  void on(const RunMoved& event) {
    profile_.links[event.link.index].flits += 1 + std::ssize(event.later);
  }
  void on(const BankAccessed& event);
  void on(const MemoryAccessed& event);
  void on(const RamConflict& event);

  void persist(Archive& archive);

 private:
  struct UnitState {
    std::array<std::size_t, 3> first_banks{};  ///< In the profile, by side.
    std::array<std::size_t, 3> first_rams{};
    Cycle would_wait_until = kLongAgo;    ///< In its own clock.
    std::deque<ActivityChanged> changes;  ///< A unit may be ahead of the end of a round.
    Activity activity = Activity::kIdle;
    Cycle since;
  };
  struct Interval {
    Cycle from;
    Cycle until;
  };

  void count_until(Cycle cycle);
  /// Counts a unit's present activity up to `end`.
  void count(std::size_t unit, Cycle end, bool work_follows);
  [[nodiscard]] Cycles starved_within(Interval interval) const;

  Profile& profile_;
  std::array<std::size_t, 256> index_of_{};
  std::vector<UnitState> units_;
  bool in_round_ = false;
  std::vector<Interval> starved_;  ///< When this round's dispatch had no credit.
};

}  // namespace ktsim
