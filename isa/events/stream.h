// The one stream of observations, which counters, checks and traces subscribe to.
#pragma once

#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "isa/events/events.h"

namespace ktsim {

/// An event that nobody subscribes to costs one branch. A subscriber must stay alive for as long
/// as the models run, and may not keep the references within an event.
class EventStream {
 public:
  template <class Event>
  void subscribe(std::function<void(const Event&)> subscriber) {
    std::get<Subscribers<Event>>(subscribers_).push_back(std::move(subscriber));
  }

  /// Subscribes `observer.on(const Event&)` for each of the event types.
  template <class... Events, class Observer>
  void attach(Observer& observer) {
    (subscribe<Events>([&observer](const Events& event) { observer.on(event); }), ...);
  }

  /// Models report some work long after its cycle, since they do it lazily. From this call on they
  /// report it within a few cycles. That costs time, and changes nothing that they compute.
  void demand_promptness() { prompt_ = true; }
  [[nodiscard]] bool prompt() const { return prompt_; }

  /// For an event that takes work to build.
  template <class Event>
  [[nodiscard]] bool observed() const {
    return !std::get<Subscribers<Event>>(subscribers_).empty();
  }

  template <class Event>
  void emit(const Event& event) const {
    for (const auto& subscriber : std::get<Subscribers<Event>>(subscribers_)) subscriber(event);
  }

 private:
  template <class Event>
  using Subscribers = std::vector<std::function<void(const Event&)>>;
  template <class... Events>
  using Lists = std::tuple<Subscribers<Events>...>;

  Lists<RoundBegan, RoundEnded, AwaitMet, HostAccessed, TimeReached, FlitOffered, FlitMoved,
        QueueChanged, DispatchCounters, ValueWritten, HazardSeen, Dispatched, CreditChanged,
        InstructionBegan, InstructionEnded, KernelStepBegan, SweepComputed, TileAccessed,
        Exp2Wrapped, Collision, ActivityChanged, BankAccessed, BankCollision, MemoryAccessed,
        Saturated, FirmwareStepped, NonFiniteQuantised, WriteFlitTaken, Mishap>
      subscribers_;
  bool prompt_ = false;
};

}  // namespace ktsim
