// Rings alarms in order, for as long as the kernel has nothing to say.
#include "sc_models/calendar.h"

#include <algorithm>

namespace ktsim {
namespace {

sc_core::sc_time delay_until(Ticks time) {
  return sc_core::sc_time::from_value(time - sc_core::sc_time_stamp().value());
}

}  // namespace

Calendar::Calendar(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {
  SC_METHOD(run);
  sensitive << due_;
  dont_initialize();
}

Calendar* Calendar::of_kernel() { return dynamic_cast<Calendar*>(sc_core::sc_find_object(kName)); }

void Calendar::remove(Alarm& alarm) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.alarm == &alarm; });
  alarm.time_ = Alarm::kUnset;
}

void Calendar::wake_at(Ticks time) { due_.notify(delay_until(time)); }

void Calendar::run() {
  const Ticks now = time_ = sc_core::sc_time_stamp().value();
  limit_ = std::min(horizon_, now + sc_core::sc_time_to_pending_activity().value());
  is_running_ = true;
  while (!entries_.empty() && (entries_.back().time < limit_ || entries_.back().time == now)) {
    Alarm& alarm = *entries_.back().alarm;
    entries_.pop_back();
    time_ = std::exchange(alarm.time_, Alarm::kUnset);
    alarm.ring_();
  }
  is_running_ = false;
  if (time_ != now) {
    wake_at(time_);
  } else if (!entries_.empty()) {
    wake_at(entries_.back().time);
  }
}

void Alarm::notify(Ticks time) { event_.notify(delay_until(time)); }

void Alarm::cancel() { calendar_ != nullptr ? calendar_->remove(*this) : event_.cancel(); }

}  // namespace ktsim
