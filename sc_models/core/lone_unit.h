// One unit with its banks, outside any mesh and with no kernel.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "isa/unit/bank.h"
#include "sc_models/core/unit_timing.h"

namespace ktsim {

/// The caller plays the far end of both links. Time only goes forward, so a flit that is given for
/// a cycle that has passed moves in the next one.
class LoneUnit final : private Wire {
 public:
  struct TimedFlit {
    Flit flit;
    Cycle cycle;
  };

  /// The context's map must have a unit at `node`.
  LoneUnit(const Context& context, NodeId node);

  /// Flits that the unit has no room for wait on the link, in order.
  void push(const Flit& flit, Cycle cycle);
  /// Runs until the unit sends, and takes that flit no sooner than `cycle`. Returns nothing if the
  /// unit comes to rest first.
  std::optional<TimedFlit> pull(Cycle cycle);
  /// The flit that the unit offers in `cycle`, if none is taken until then.
  std::optional<Flit> offered_by(Cycle cycle);

  /// Does all that is due by `cycle`.
  void run_through(Cycle cycle) {
    while (timing_->next_wake() <= cycle) step();
  }
  /// The last cycle in which it has done something, or has been given something.
  [[nodiscard]] Cycle now() const { return now_; }
  [[nodiscard]] Cycle next_wake() const { return timing_->next_wake(); }
  /// It does nothing more until it gets a flit.
  [[nodiscard]] bool rests() const { return !outbound_ && !is_known(next_wake()); }
  [[nodiscard]] std::optional<Blockage> blockage() const { return timing_->blockage(); }

 private:
  Cycle send(const Flit& flit, Cycle cycle) override;
  void take(Cycle cycle) override { inbound_free_ = cycle + 1; }

  void feed();
  void step();
  void run_until(Cycle cycle);

  std::vector<std::unique_ptr<Bank>> banks_;
  std::unique_ptr<UnitTiming> timing_;
  std::deque<TimedFlit> inbound_;
  std::optional<TimedFlit> outbound_;
  Cycle inbound_free_ = kLongAgo;
  Cycle now_ = kLongAgo;
};

}  // namespace ktsim
