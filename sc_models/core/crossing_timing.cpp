// Two FIFOs whose slots come back late.
#include "sc_models/core/crossing_timing.h"

#include <algorithm>
#include <utility>

namespace ktsim {
namespace {

/// An asynchronous FIFO holds one word more than its depth, in its output register.
constexpr int kOutputStages = 1;

}  // namespace

CrossingTiming::CrossingTiming(const Context& context, Domain domain, Wire& wire, bool drops_acks)
    : clocks_(context.clocks()),
      domain_(domain),
      latency_(context.machine().async_fifo_latency),
      drops_acks_(drops_acks),
      depth_(context.machine().crossing_depth),
      wire_(wire) {
  reset();
}

void CrossingTiming::reset() {
  link_ = LinkPort(&wire_);
  flits_ = TimedQueue<Flit>(0);
  unused_slots_ = depth_ + kOutputStages;
  freed_.clear();
}

void CrossingTiming::face(CrossingTiming& other, std::function<void()> wake_other) {
  other_ = &other;
  wake_other_ = std::move(wake_other);
}

Cycle CrossingTiming::admit(const Flit& flit, Cycle cycle) {
  if (unused_slots_ != 0) {
    --unused_slots_;
  } else if (freed_.empty()) {
    return kNever;
  } else {
    cycle = std::max(cycle, freed_.front());
    freed_.pop_front();
  }
  const bool was_empty = other_->flits_.empty();
  other_->flits_.push(flit, seen_at(cycle));
  if (was_empty) wake_other_();
  return cycle;
}

Cycle CrossingTiming::room_at(const Flit& flit) const {
  if (unused_slots_ != 0 || (drops_acks_ && flit.header.type == FlitType::kWriteAck))
    return kLongAgo;
  return freed_.empty() ? kNever : freed_.front();
}

Cycle CrossingTiming::offer(std::size_t /*port*/, const Flit& flit, Cycle cycle) {
  if (drops_acks_ && flit.header.type == FlitType::kWriteAck) return cycle;
  return link_.offer(flit, cycle,
                     [this](const Flit& offered, Cycle at) { return admit(offered, at); });
}

void CrossingTiming::accepted(std::size_t /*port*/, Cycle cycle) {
  link_.accepted(cycle);
  free_slot(cycle);
}

void CrossingTiming::advance(Cycle now) {
  const Cycle cycle = next_wake();
  if (cycle > now) return;
  link_.load(flits_.front(), cycle);
  flits_.pop(cycle + 1);
  if (is_known(link_.free_at())) free_slot(link_.free_at());
}

void CrossingTiming::free_slot(Cycle read) {
  other_->freed_.push_back(seen_at(read));
  other_->link_.retry([this](const Flit& held, Cycle at) { return other_->admit(held, at); });
  if (other_->room_changed_ && other_->unused_slots_ == 0 && other_->freed_.size() == 1)
    other_->room_changed_(other_->freed_.front());
}

}  // namespace ktsim
