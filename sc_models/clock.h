// Converts between cycles and SystemC time. No module has a clock signal.
#pragma once

#include <algorithm>
#include <systemc>

#include "isa/base/cycle.h"
#include "isa/machine/machine.h"

namespace ktsim {

class Clock {
 public:
  explicit Clock(const Machine& machine)
      : period_(
            std::max<Ticks>(sc_core::sc_time(1 / machine.clock_mhz, sc_core::SC_US).value(), 1)),
        kernel_(*sc_core::sc_get_curr_simcontext()) {}

  /// The cycle that the present moment lies in.
  [[nodiscard]] Cycle now() const { return {static_cast<Cycles>(ticks() / period_)}; }

  /// The first cycle that starts no sooner than `delay` from now.
  [[nodiscard]] Cycle after(const sc_core::sc_time& delay) const {
    return {static_cast<Cycles>((ticks() + delay.value() + period_ - 1) / period_)};
  }

  /// The time until a cycle starts, or zero if it has.
  [[nodiscard]] sc_core::sc_time until(Cycle cycle) const {
    const Ticks start = static_cast<Ticks>(cycle.count) * period_;
    return sc_core::sc_time::from_value(start - std::min(start, ticks()));
  }

 private:
  using Ticks = sc_core::sc_time::value_type;

  [[nodiscard]] Ticks ticks() const { return kernel_.time_stamp().value(); }

  Ticks period_;
  const sc_core::sc_simcontext& kernel_;
};

}  // namespace ktsim
