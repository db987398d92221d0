// Converts between cycles and SystemC time. No module has a clock signal.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <systemc>

#include "isa/base/clocks.h"
#include "isa/machine/context.h"
#include "sc_models/calendar.h"

namespace ktsim {

/// If all of a machine's clocks have one rate, a period is a whole number of SystemC's ticks, as
/// long as that is within 0.05% of the truth. Otherwise each edge is on the tick at or before its
/// exact time, so that none drifts. It throws `InputError` if a tick is longer than a period.
class Clock {
 public:
  explicit Clock(const Machine& machine, Domain domain = Domain::kMesh)
      : Clock(std::make_shared<Clocks>(machine.rates()), domain) {}
  /// This one follows a change of the context's rates.
  explicit Clock(const Context& context, Domain domain = Domain::kMesh)
      : Clock(context.shared_clocks(), domain) {}

  [[nodiscard]] const Clocks& clocks() const { return *clocks_; }

  /// The cycle that the present moment lies in. Under a `Calendar` that is ahead of the kernel's
  /// time, from which all delays count.
  [[nodiscard, gnu::always_inline]] Cycle now() const { return at(ticks()); }
  [[nodiscard]] Ticks ticks() const { return std::max(kernel_ticks(), *own_ticks_); }
  /// The delay of the present moment.
  [[nodiscard]] sc_core::sc_time lead() const { return time_of(ticks() - kernel_ticks()); }
  /// In the present moment: at once if the kernel is there, or with `next_delta` a delta later.
  void notify(sc_core::sc_event& event, bool next_delta = false) const;

  /// The first cycle that starts no sooner than the end of `delay`.
  [[nodiscard, gnu::always_inline]] Cycle after(const sc_core::sc_time& delay) const {
    const Ticks time = kernel_ticks() + delay.value();
    return is_plain() ? periods_in(time + period_ - 1) : exactly_after(time);
  }

  /// When a cycle starts, or the present moment if it has.
  [[nodiscard, gnu::always_inline]] Ticks ticks_of(Cycle cycle) const {
    return std::max(is_plain() ? static_cast<Ticks>(cycle.count) * period_ : start_of(cycle),
                    ticks());
  }
  /// The delay of that.
  [[nodiscard, gnu::always_inline]] sc_core::sc_time until(Cycle cycle) const {
    return time_of(ticks_of(cycle) - kernel_ticks());
  }

  /// The time of some cycles, and the fewest cycles that take a time, wherever they start.
  [[nodiscard]] sc_core::sc_time length_of(Cycles cycles) const {
    return sc_core::sc_time::from_value(static_cast<Ticks>(cycles) * usual_period());
  }
  [[nodiscard]] Cycles cycles_in(const sc_core::sc_time& length) const {
    return static_cast<Cycles>((length.value() + usual_period() - 1) / usual_period());
  }

 private:
  static constexpr Ticks kNoLead = 0;

  Clock(std::shared_ptr<const Clocks> clocks, Domain domain);

  /// `from_value` is a call into the library, which each flit would make several times. All that it
  /// does besides is to fix the resolution, as the constructor has done.
  static sc_core::sc_time time_of(Ticks ticks) {
    sc_core::sc_time time;
    static_assert(sizeof time == sizeof ticks);
    std::memcpy(static_cast<void*>(&time), &ticks, sizeof ticks);
    return time;
  }
  [[nodiscard]] Ticks kernel_ticks() const { return kernel_.time_stamp().value(); }
  [[nodiscard]] bool is_plain() const { return clocks_->changes() == plain_until_; }
  [[nodiscard]] Ticks usual_period() const {
    const auto khz = static_cast<Ticks>(clocks_->khz(domain_));
    return is_plain() ? period_ : (millisecond_ + khz - 1) / khz;
  }
  [[nodiscard, gnu::always_inline]] Cycle at(Ticks time) const {
    return is_plain() ? periods_in(time) : exactly_at(time);
  }
  /// Each hop of a flit needs several of these, and a division is slow.
  [[nodiscard, gnu::always_inline]] Cycle periods_in(Ticks time) const {
    __extension__ using Wide = unsigned __int128;
    const auto nearly = static_cast<Ticks>(Wide{time} * reciprocal_ >> 64);
    return {static_cast<Cycles>(nearly + (time - nearly * period_ >= period_ ? 1 : 0))};
  }
  [[nodiscard]] Cycle exactly_at(Ticks time) const;
  [[nodiscard]] Cycle exactly_after(Ticks time) const;
  [[nodiscard]] Ticks start_of(Cycle cycle) const;

  std::shared_ptr<const Clocks> clocks_;
  Domain domain_;
  int plain_until_ = -1;  ///< The count of changes under which `period_` holds.
  Ticks period_;
  Ticks reciprocal_ = ~Ticks{0} / period_;
  Ticks millisecond_;
  const sc_core::sc_simcontext& kernel_;
  Calendar* calendar_ = Calendar::of_kernel();
  const Ticks* own_ticks_ = calendar_ != nullptr ? &calendar_->time() : &kNoLead;
};

}  // namespace ktsim
