// Queues changes, and applies them.
#include "sc_models/signals/schedule.h"

#include <utility>

namespace ktsim {

SignalId SignalSchedule::declare(SignalSpec spec) {
  State& state = states_.emplace_back();
  if (spec.bits == SignalSpec::kText) state.value.text = "-";
  if (spec.bits > 64) state.value.text.assign(static_cast<std::size_t>(spec.bits), '0');
  spec.mesh = mesh_;
  touched_.push_back(specs_.size());
  specs_.push_back(std::move(spec));
  return static_cast<SignalId>(specs_.size() - 1);
}

void SignalSchedule::set(SignalId signal, Cycle cycle, std::string text) {
  if (signal == SignalId::kNone) return;
  if (free_texts_.empty()) {
    free_texts_.push_back(texts_.size());
    texts_.emplace_back();
  }
  const std::size_t place = free_texts_.back();
  free_texts_.pop_back();
  texts_[place] = std::move(text);
  push({cycle, 0, signal, Kind::kText, place});
}

void SignalSchedule::push(Change change) {
  if (change.signal == SignalId::kNone) return;
  if (on_sooner_ && change.cycle < next_change()) on_sooner_(change.cycle);
  change.order = pushed_++;
  changes_.push(change);
}

void SignalSchedule::set_now(SignalId signal, std::uint64_t number) {
  if (signal != SignalId::kNone) touch(signal).number = number;
}

void SignalSchedule::apply_through(Cycle cycle) {
  for (; !changes_.empty() && changes_.top().cycle <= cycle; changes_.pop()) {
    const Change& change = changes_.top();
    Value& value = touch(change.signal);
    if (change.kind == Kind::kText) {
      value.text = std::move(texts_[change.number]);
      free_texts_.push_back(change.number);
    } else {
      value.number = change.number + (change.kind == Kind::kAdd ? value.number : 0);
    }
  }
}

SignalSchedule::Value& SignalSchedule::touch(SignalId signal) {
  const auto index = static_cast<std::size_t>(signal);
  if (!std::exchange(states_[index].touched, true)) touched_.push_back(index);
  return states_[index].value;
}

}  // namespace ktsim
