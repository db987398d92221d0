// Declares the signals that a filter lets through.
#pragma once

#include <string>
#include <utility>

#include "isa/events/filter.h"
#include "sc_models/signals/schedule.h"

namespace ktsim {

/// The signals of one module.
struct Declarer {
  SignalSchedule& schedule;
  const SignalFilter& filter;
  std::string scope;
  bool shown = true;

  SignalId operator()(SignalGroup group, std::string name, int bits = 1) const {
    if (!shown || !filter.has(group)) return SignalId::kNone;
    return schedule.declare({{{scope, std::move(name)}}, bits});
  }

  [[nodiscard]] Declarer within(const std::string& module) const {
    return {schedule, filter, scope + "." + module, shown};
  }
};

/// Appends the low `count` bits of `value`, the top one first.
inline void append_binary(std::string& digits, std::uint64_t value, int count) {
  while (count-- > 0) digits += (value >> count & 1) != 0 ? '1' : '0';
}
inline void append_binary(std::string& digits, const Word& word) {
  for (std::size_t limb = word.limbs.size(); limb-- > 0;)
    append_binary(digits, word.limbs[limb], 64);
}

}  // namespace ktsim
