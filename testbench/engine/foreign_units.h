// What can be told of foreign units from their ports.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "sc_models/foreign_unit.h"
#include "testbench/report/report.h"

namespace ktsim {

class ForeignUnits {
 public:
  /// Subscribes, and from then on adds the units' faults to `report`.
  ForeignUnits(const Context& context, std::vector<Seat> seats, Cycles silent_cycles,
               Report& report);
  ForeignUnits(const ForeignUnits&) = delete;
  ForeignUnits& operator=(const ForeignUnits&) = delete;

  /// For the accelerator, which must live for as long as the calls below are made.
  [[nodiscard]] const std::vector<Seat>& seats() const { return seats_; }
  /// When no flit will have been offered or moved at any unit's port for the limit.
  [[nodiscard]] Cycle silent_at() const { return last_flit_ + 1 + silent_cycles_; }
  [[nodiscard]] bool failed() const;
  [[nodiscard]] bool are_in_lockstep() const {
    return std::ranges::all_of(seats_, &Seat::in_lockstep);
  }

  /// Completes a report that has its hang, and takes the units out of its profile.
  void add_to(Report& report) const;

  void on(const RoundBegan& event) {
    if (!failed()) round_began_ = event.cycle;
  }
  void on(const RoundEnded& event) { round_ended_ = event.cycle; }
  void on(const FlitOffered& event);
  void on(const FlitMoved& event);

 private:
  struct Watch {
    ForeignReport counts;
    ForeignUnit* unit = nullptr;
    Cycle last_sent{};
    std::int64_t offered = 0;
    std::int64_t unanswered_flits = 0;  ///< Sent since an instruction came or ended.
  };

  void note(const Link& link, Cycle cycle);
  Watch* watch_at(const LinkEnd& end);
  void sent(Watch& watch, const Flit& flit, Cycle cycle);
  [[nodiscard]] std::optional<std::string> failure(const Watch& watch) const;
  [[nodiscard]] std::string wait_text(const Watch& watch) const;

  const Context& context_;
  std::vector<Seat> seats_;
  Cycles silent_cycles_;
  Report& report_;
  std::deque<Watch> watches_;
  Cycle last_flit_;
  Cycle round_began_;
  Cycle round_ended_;
};

}  // namespace ktsim
