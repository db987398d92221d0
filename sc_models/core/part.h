// The contract between a part's timing, which needs no kernel, and whatever drives it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

#include "isa/base/cycle.h"
#include "isa/events/events.h"
#include "isa/flit/flit.h"

namespace ktsim {

/// The pair of links at one of a part's ports, as the part sees them.
class Wire {
 public:
  virtual ~Wire() = default;

  /// Offers a flit from `cycle` on. Returns the cycle in which it is taken, or `kNever` if that is
  /// not known yet, and then `Part::accepted` follows. No other flit is sent in between.
  virtual Cycle send(const Flit& flit, Cycle cycle) = 0;
  /// Says when the inbound flit for which `Part::offer` returned `kNever` is taken.
  virtual void take(Cycle cycle) = 0;
  /// The first cycle in which the far end would take the flit, for a part that may yet send another
  /// in its place. If that is `kNever`, `Part::room_changed` follows. Only a crossing can tell.
  [[nodiscard]] virtual Cycle room_at(const Flit& /*flit*/) const { return kLongAgo; }
};

/// Every link starts at a register, so at time `now` a part speaks only of cycles after `now`.
/// That is why the order in which parts run within a cycle never matters.
class Part {
 public:
  virtual ~Part() = default;

  /// The counterpart of `Wire::send`.
  virtual Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) = 0;
  /// For so many more flits of any kind, `offer` is sure to return its own `cycle`.
  [[nodiscard]] virtual int room(std::size_t /*port*/) const { return 0; }
  /// Flits within that room, which follow one that was offered for `cycle`.
  virtual void offer_later(std::size_t port, std::span<const LaterFlit> flits, Cycle cycle) {
    for (const LaterFlit& each : flits) offer(port, each.flit, cycle + each.after);
  }
  /// The counterpart of `Wire::take`.
  virtual void accepted(std::size_t port, Cycle cycle) = 0;
  /// `Wire::room_at` has become known.
  virtual void room_changed(Cycle /*cycle*/) {}

  /// Does all that is due by `now`, and what follows it as far as no new offer can change it.
  virtual void advance(Cycle now) = 0;
  /// When to call `advance` next, `kNever` if idle. Any other call may bring it forward.
  [[nodiscard]] virtual Cycle next_wake() const = 0;
};

/// The state of both links at a port: the outbound register, and an inbound flit that is held up.
class LinkPort {
 public:
  /// Without a wire, the port swallows what it sends.
  explicit LinkPort(Wire* wire = nullptr) : wire_(wire) {}

  /// The first cycle in which the register can be loaded, `kNever` until the far end has said.
  [[nodiscard]] Cycle free_at() const { return free_at_; }
  [[nodiscard]] bool is_free(Cycle cycle) const { return free_at_ <= cycle; }
  /// The flit is on the link in the next cycle.
  void load(const Flit& flit, Cycle cycle) {
    free_at_ = wire_ != nullptr ? wire_->send(flit, cycle + 1) : cycle + 1;
  }
  void accepted(Cycle cycle) { free_at_ = cycle; }
  [[nodiscard]] bool holds_up() const { return held_.has_value(); }

  /// `admit(flit, cycle)` stores the flit and says in which cycle, or returns `kNever`.
  template <class Admit>
  Cycle offer(const Flit& flit, Cycle cycle, Admit admit) {
    const Cycle taken = admit(flit, cycle);
    if (!is_known(taken)) held_ = {flit, cycle};
    return taken;
  }

  /// Call it after making room.
  template <class Admit>
  void retry(Admit admit) {
    if (!held_) return;
    if (const Cycle taken = admit(held_->flit, held_->offered); is_known(taken)) {
      held_.reset();
      wire_->take(taken);
    }
  }

 private:
  struct Held {
    Flit flit;
    Cycle offered;
  };

  Wire* wire_;
  Cycle free_at_ = kLongAgo;
  std::optional<Held> held_;
};

/// Picks the cycles that a state machine has to evaluate. Each step asks afresh for all that it
/// waits for: `again` if it changed something, and `at` for each time stamp.
class Agenda {
 public:
  [[nodiscard]] Cycle next() const { return next_; }

  Cycle begin_step() {
    current_ = next_;
    next_ = kNever;
    return current_;
  }
  void again() { next_ = current_ + 1; }
  /// A stamp that has passed asks for nothing: whatever else is in the way will.
  void at(Cycle cycle) {
    if (cycle > current_) next_ = std::min(next_, cycle);
  }

 private:
  Cycle current_ = kLongAgo;
  Cycle next_ = kNever;
};

}  // namespace ktsim
