// Wakes modules, and in a kernel that has nothing else lets them run ahead of its time.
#pragma once

#include <functional>
#include <limits>
#include <systemc>
#include <vector>

namespace ktsim {

using Ticks = sc_core::sc_time::value_type;

class Alarm;

/// Most wakes are alone in their cycle, and a turn of SystemC's scheduler costs more than what a
/// module does in one. So this process runs the modules one after the other, in the order of their
/// times, while the kernel's time stands still. They annotate their calls with the difference, as
/// any decoupled initiator does. It gives way to all that the kernel has pending.
///
/// A module finds it by its name, so it is made first, at the top of its kernel. Any event that is
/// notified under it must go through `Clock::notify`, which rules foreign modules out.
class Calendar final : public sc_core::sc_module {
 public:
  explicit Calendar(const sc_core::sc_module_name& name = kName);
  /// Null if the present kernel has none.
  static Calendar* of_kernel();

  /// That of the module that runs, or ran last.
  [[nodiscard]] const Ticks& time() const { return time_; }
  /// Nothing runs ahead to that time or further, since the kernel's caller will have a say there.
  void set_horizon(Ticks time) { horizon_ = time; }
  /// The kernel catches up before another module runs.
  void give_way() { limit_ = 0; }

 private:
  friend class Alarm;
  SC_HAS_PROCESS(Calendar);
  static constexpr const char* kName = "ktsim_calendar";

  struct Entry {
    Ticks time;
    Alarm* alarm;
  };

  void add(Alarm& alarm, Ticks time);
  void remove(Alarm& alarm);
  void run();
  void wake_at(Ticks time);

  std::vector<Entry> entries_;  ///< The earliest is last. They are few.
  Ticks time_ = 0;
  Ticks horizon_ = 0;
  Ticks limit_ = 0;
  bool is_running_ = false;
  sc_core::sc_event due_;
};

/// A module makes a method sensitive to `event`, which calls what `ring` calls. Either that or the
/// calendar wakes it.
class Alarm {
 public:
  explicit Alarm(std::function<void()> ring) : ring_(std::move(ring)) {}

  [[nodiscard]] const sc_core::sc_event& event() const { return event_; }
  /// As with an event, the earlier of two times holds.
  void set(Ticks time) {
    if (calendar_ == nullptr) return notify(time);
    if (time < time_) calendar_->add(*this, time);
  }
  void cancel();

 private:
  friend class Calendar;
  static constexpr Ticks kUnset = std::numeric_limits<Ticks>::max();

  void notify(Ticks time);

  std::function<void()> ring_;
  Calendar* calendar_ = Calendar::of_kernel();
  Ticks time_ = kUnset;
  sc_core::sc_event event_;
};

inline void Calendar::add(Alarm& alarm, Ticks time) {
  if (alarm.time_ != Alarm::kUnset) remove(alarm);
  alarm.time_ = time;
  entries_.emplace_back();
  auto place = entries_.end() - 1;
  for (; place != entries_.begin() && place[-1].time <= time; --place) *place = place[-1];
  *place = {time, &alarm};
  if (!is_running_) wake_at(time);
}

}  // namespace ktsim
