// When a flit is through a clock crossing.
#pragma once

#include <deque>
#include <functional>

#include "isa/machine/context.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// A crossing is an asynchronous FIFO each way. This is one side of it, on that side's clock: it
/// writes one FIFO and reads the other. Both pointers pass synchronisers, so the writer hears of a
/// free slot as late as the reader hears of a flit, and a FIFO shorter than that round trip leaves
/// gaps.
class CrossingTiming final : public Part {
 public:
  /// A cluster drops write acknowledgements in front of its FIFO.
  CrossingTiming(const Context& context, Domain domain, Wire& wire, bool drops_acks = false);

  /// Call it on both. `wake_other` is called when the other side may be due sooner.
  void face(CrossingTiming& other, std::function<void()> wake_other);

  /// Call it on both.
  void reset();

  /// As in `Wire`, for the part that writes this side. `changed` is called when that becomes known.
  [[nodiscard]] Cycle room_at(const Flit& flit) const;
  void tell_of_room(std::function<void(Cycle)> changed) { room_changed_ = std::move(changed); }

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  /// The cycle before the one in which its next flit is on the link.
  [[nodiscard]] Cycle next_wake() const override {
    return std::max(flits_.ready_at() - 1, link_.free_at());
  }
  /// True if nothing is due to take the flit that it offers.
  [[nodiscard]] bool is_blocked() const { return !is_known(link_.free_at()); }

 private:
  Cycle admit(const Flit& flit, Cycle cycle);
  /// When the other side sees what this one does in `cycle`.
  [[nodiscard]] Cycle seen_at(Cycle cycle) const {
    return clocks_.crossed(domain_, cycle, other_->domain_, latency_);
  }
  void free_slot(Cycle read);

  const Clocks& clocks_;
  Domain domain_;
  Cycles latency_;
  bool drops_acks_;
  int depth_;
  Wire& wire_;
  LinkPort link_;
  CrossingTiming* other_ = nullptr;
  std::function<void()> wake_other_;
  std::function<void(Cycle)> room_changed_;
  TimedQueue<Flit> flits_{0};  ///< Of the FIFO that it reads.
  // Of the one that it writes.
  int unused_slots_ = 0;
  std::deque<Cycle> freed_;
};

}  // namespace ktsim
