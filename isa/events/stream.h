// The one stream of observations, which counters, checks and traces subscribe to.
#pragma once

#include <algorithm>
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
    constexpr bool kTellsTime =
        std::is_same_v<Event, RoundBegan> || std::is_same_v<Event, RoundEnded> ||
        std::is_same_v<Event, TimeReached> || std::is_same_v<Event, OpNamed>;
    const Rest rest = std::max(rest_, std::is_same_v<Event, ValueWritten> ? Rest::kValues
                                      : kTellsTime                        ? Rest::kAll
                                                                          : Rest::kTraces);
    Subscribers<Event>& list = std::get<Subscribers<Event>>(subscribers_);
    list.awake.push_back({std::move(subscriber), rest, list.awake.size() + list.resting.size()});
  }

  /// Subscribers can rest between rounds, and then cost nothing. Each step takes in those before.
  enum class Rest : std::uint8_t {
    kNone,
    kValues,  ///< The values and the promptness that traces have asked for.
    kTraces,  ///< All that they follow, but for rounds and the time.
    kAll,     ///< All that needs cycles.
    kNotAtAll,
  };
  /// Those that subscribe from now on rest from that step on.
  void rest_from(Rest step) { rest_ = step; }
  void rest(Rest step);
  [[nodiscard]] Rest resting() const { return resting_; }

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
  void demand_promptness() { prompt_until_ = std::max(prompt_until_, rest_); }
  [[nodiscard]] bool prompt() const { return resting_ < prompt_until_; }

  /// How many subscribe to other events than these.
  template <class... Events>
  [[nodiscard]] std::size_t subscribers_but() const {
    const auto count = [](const auto&... lists) {
      return (... + (lists.awake.size() + lists.resting.size()));
    };
    return std::apply(count, subscribers_) - count(std::get<Subscribers<Events>>(subscribers_)...);
  }

  /// For an event that takes work to build.
  template <class Event>
  [[nodiscard]] bool observed() const {
    return !std::get<Subscribers<Event>>(subscribers_).awake.empty();
  }

  template <class Event>
  void emit(const Event& event) const {
    for (const auto& subscriber : std::get<Subscribers<Event>>(subscribers_).awake)
      subscriber.call(event);
  }

 private:
  template <class Event>
  struct Subscribers {
    struct Subscriber {
      std::function<void(const Event&)> call;
      Rest rests_from;
      std::size_t number;
    };

    std::vector<Subscriber> awake;
    std::vector<Subscriber> resting;
  };
  template <class... Events>
  using Lists = std::tuple<Subscribers<Events>...>;

  Lists<RoundBegan, RoundEnded, AwaitMet, HostAccessed, TimeReached, FlitOffered, FlitMoved,
        RunMoved, QueueChanged, DispatchCounters, ValueWritten, HazardSeen, Dispatched,
        CreditChanged, InstructionBegan, InstructionEnded, KernelStepBegan, SweepComputed,
        TileAccessed, Exp2Wrapped, Collision, ActivityChanged, BankAccessed, BankCollision,
        MemoryAccessed, Saturated, FirmwareStepped, NonFiniteQuantised, WriteFlitTaken, Mishap,
        HostStepped, MoverChanged, WordMoved, PacketSent, OpNamed, RamConflict, SignalDeclared,
        SignalChanged>
      subscribers_;
  std::shared_ptr<const MeshTime> time_;
  Rest rest_ = Rest::kNotAtAll;
  Rest resting_ = Rest::kNone;
  Rest prompt_until_ = Rest::kNone;
};

}  // namespace ktsim
