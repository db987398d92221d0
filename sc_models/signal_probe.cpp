// Applies changes on time, and registers the variables.
#include "sc_models/signal_probe.h"

#include <fmt/format.h>

namespace ktsim {

SignalProbe::SignalProbe(const sc_core::sc_module_name& name, const Context& context,
                         const SignalFilter& filter)
    : sc_core::sc_module(name),
      clock_(context),
      mesh_(context, filter, schedule_),
      units_(context, filter, schedule_),
      values_(schedule_.specs().size()) {
  schedule_.on_sooner([this](Cycle cycle) { due_.notify(clock_.until(cycle)); });
  SC_METHOD(update);
  sensitive << due_;
}

void SignalProbe::add_to(sc_core::sc_trace_file* file, const std::string& prefix) const {
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const SignalSpec& spec = schedule_.specs()[index];
    if (!spec.is_number()) continue;
    for (const auto& [scope, signal] : spec.names) {
      sc_core::sc_trace(file, values_[index], fmt::format("{}.{}.{}", prefix, scope, signal),
                        spec.bits);
    }
  }
}

void SignalProbe::update() {
  schedule_.apply_through(clock_.now());
  schedule_.for_each_changed(
      [&](std::size_t index, const auto& value) { values_[index] = value.number; });
  if (is_known(schedule_.next_change())) due_.notify(clock_.until(schedule_.next_change()));
}

}  // namespace ktsim
