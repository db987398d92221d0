// Declares and sets the signals of foreign units.
#include "sc_models/signals/foreign_signals.h"

#include <algorithm>

#include "sc_models/core/module_names.h"

namespace ktsim {

ForeignSignals::ForeignSignals(const Context& context, const SignalFilter& filter,
                               SignalSchedule& schedule)
    : map_(context.machine().map), filter_(filter), schedule_(schedule) {
  if (filter.has(SignalGroup::kRtl)) context.events().attach<SignalDeclared, SignalChanged>(*this);
}

void ForeignSignals::on(const SignalDeclared& event) {
  if (!filter_.has(event.unit)) return;
  std::string scope = module_name({event.unit, map_.kind(event.unit)}) + ".rtl";
  if (!event.scope.empty()) scope.append(".").append(event.scope);
  const SignalSpec::Name name{scope, std::string(event.name)};
  std::vector<SignalId>& signals = signals_[event.unit];
  if (event.signal < signals.size()) return schedule_.add_name(signals[event.signal], name);
  signals.push_back(schedule_.declare({{name}, event.bits, event.low_bit}));
}

void ForeignSignals::on(const SignalChanged& event) {
  const std::vector<SignalId>& signals = signals_[event.unit];
  if (event.signal >= signals.size()) return;
  const SignalId signal = signals[event.signal];
  const SignalSpec& spec = schedule_.specs()[static_cast<std::size_t>(signal)];
  // Waveforms have two states.
  std::string digits(static_cast<std::size_t>(spec.bits), '0');
  std::transform(event.digits.rbegin(),
                 event.digits.rbegin() + std::min(std::ssize(digits), std::ssize(event.digits)),
                 digits.rbegin(), [](char digit) { return digit == '1' ? '1' : '0'; });
  if (!spec.is_number()) return schedule_.set(signal, event.cycle, std::move(digits));
  schedule_.set(signal, event.cycle, std::stoull(digits, nullptr, 2));
}

}  // namespace ktsim
