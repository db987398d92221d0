// The one stream of observations, which counters, checks and traces subscribe to.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "isa/events/mesh_time.h"

namespace ktsim {

/// An event that nobody subscribes to costs one branch. A subscriber must stay alive for as long
/// as the models run, and may not keep the references within an event.
class EventStream {
 public:
  /// For a machine with several clocks, before anything subscribes.
  void convert_with(const MeshTime& time) { time_ = std::make_shared<MeshTime>(time); }

  [[nodiscard]] bool converts() const { return time_ != nullptr; }

  /// The subscriber gets mesh cycles: those in which the sender's own cycles start.
  template <class Event>
  void subscribe(std::function<void(const Event&)> subscriber) {
    if (!time_ || !MeshTime::kConverts<Event>) return subscribe_unconverted(std::move(subscriber));
    subscribe_unconverted<Event>([time = time_, subscriber = std::move(subscriber)](
                                     const Event& event) { subscriber(time->of(event)); });
  }
  /// This one gets the sender's own cycles, and so can tell the order of any two of them.
  template <class Event>
  void subscribe_unconverted(std::function<void(const Event&)> subscriber) {
    std::get<Subscribers<Event>>(subscribers_).push_back(std::move(subscriber));
  }

  /// Subscribes `observer.on(const Event&)` for each of the event types.
  template <class... Events, class Observer>
  void attach(Observer& observer) {
    (subscribe<Events>([&observer](const Events& event) { observer.on(event); }), ...);
  }
  template <class... Events, class Observer>
  void attach_unconverted(Observer& observer) {
    (subscribe_unconverted<Events>([&observer](const Events& event) { observer.on(event); }), ...);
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
        Saturated, FirmwareStepped, NonFiniteQuantised, WriteFlitTaken, Mishap, HostStepped,
        MoverChanged, WordMoved, PacketSent, OpNamed, RamConflict>
      subscribers_;
  std::shared_ptr<const MeshTime> time_;
  bool prompt_ = false;
};

}  // namespace ktsim
