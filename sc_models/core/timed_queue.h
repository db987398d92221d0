// A FIFO whose latency and back-pressure are time stamps, not events.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "isa/base/cycle.h"
#include "isa/events/stream.h"

namespace ktsim {

/// The writer and the reader may each be some cycles ahead of the other. So an item that was read
/// stays on record until the writer is past the cycle in which it made room.
template <class Item>
class TimedQueue {
 public:
  /// An item written in cycle `t` can be read in `t + latency`.
  explicit TimedQueue(Cycles latency, int capacity = std::numeric_limits<int>::max())
      : latency_(latency), capacity_(static_cast<std::size_t>(capacity)) {}

  /// From now on its level is an observation.
  void report_to(const EventStream& events, NodeId node, QueueChanged::Queue queue) {
    events_ = &events;
    node_ = node;
    name_ = queue;
  }

  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] int size() const { return static_cast<int>(tail_ - head_); }

  /// For so many items it has room, whenever they come.
  [[nodiscard]] int room() const { return static_cast<int>(capacity_ - (tail_ - oldest_)); }
  /// The first cycle from `wanted` on in which it is not full: `kNever` until a read has made room.
  Cycle room_at(Cycle wanted) {
    forget_before(wanted);
    if (tail_ - oldest_ < capacity_) return wanted;
    return oldest_ == head_ ? kNever : at(oldest_).stamp + 1;
  }

  [[gnu::always_inline]] void push(const Item& item, Cycle written) {
    forget_before(written);
    if (tail_ - oldest_ == slots_.size()) grow();
    if (empty()) ready_ = std::max(written + latency_, read_ + 1);
    at(tail_++) = {item, written + latency_};
    report(written, 1);
  }

  /// The first cycle in which the head can be read, at one item a cycle. `kNever` if empty.
  [[nodiscard]] Cycle ready_at() const { return ready_; }
  [[nodiscard]] bool ready(Cycle cycle) const { return ready_ <= cycle; }
  [[nodiscard]] const Item& front() const { return slots_[head_ & mask_].item; }

  /// An empty queue's item that is read as soon as it can be. Its reader has it already.
  void pass(Cycle written) {
    forget_before(written);
    if (tail_ - oldest_ == slots_.size()) grow();
    at(tail_).stamp = read_ = std::max(written + latency_, read_ + 1);
    head_ = ++tail_;
    report(written, 1);
    report(read_, -1);
  }

  void pop(Cycle cycle) {
    at(head_++).stamp = read_ = cycle;
    ready_ = empty() ? kNever : std::max(at(head_).stamp, cycle + 1);
    report(cycle, -1);
  }

 private:
  struct Slot {
    Item item;
    Cycle stamp;  ///< When it can be read; after that, when it was.
  };

  Slot& at(std::size_t index) { return slots_[index & mask_]; }

  void report(Cycle cycle, int change) const {
    if (events_ != nullptr) events_->emit(QueueChanged{cycle + 1, node_, name_, change});
  }

  void forget_before(Cycle cycle) {
    while (oldest_ != head_ && at(oldest_).stamp < cycle) ++oldest_;
  }

  /// Most queues are deep and nearly empty, so they start small.
  [[gnu::noinline]] void grow() {
    std::vector<Slot> larger(std::max<std::size_t>(2 * slots_.size(), 8));
    for (std::size_t index = oldest_; index != tail_; ++index) {
      larger[index & (larger.size() - 1)] = at(index);
    }
    slots_ = std::move(larger);
    mask_ = slots_.size() - 1;
  }

  Cycles latency_;
  std::size_t capacity_;
  std::vector<Slot> slots_;
  std::size_t mask_ = 0;
  std::size_t oldest_ = 0;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  Cycle ready_ = kNever;
  Cycle read_ = kLongAgo;
  const EventStream* events_ = nullptr;
  NodeId node_;
  QueueChanged::Queue name_{};
};

}  // namespace ktsim
