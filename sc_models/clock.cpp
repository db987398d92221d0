// Places edges whose period is no whole number of ticks.
#include "sc_models/clock.h"

#include <fmt/format.h>

#include <cmath>

#include "isa/base/error.h"

namespace ktsim {
namespace {

constexpr double kRateTolerance = 0.0005;

/// `count * factor / divisor`, rounded down, where only the product may pass 64 bits.
std::uint64_t scaled(std::uint64_t count, std::uint64_t factor, std::uint64_t divisor,
                     std::uint64_t less = 0) {
  std::uint64_t product = 0;
  if (!__builtin_mul_overflow(count, factor, &product)) return (product - less) / divisor;
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>((Wide{count} * factor - less) / divisor);
}

}  // namespace

Clock::Clock(std::shared_ptr<const Clocks> clocks, Domain domain)
    : clocks_(std::move(clocks)),
      domain_(domain),
      period_(std::max<Ticks>(
          sc_core::sc_time(1 / clocks_->mhz(Domain::kMesh), sc_core::SC_US).value(), 1)),
      millisecond_(sc_core::sc_time(1, sc_core::SC_MS).value()),
      kernel_(*sc_core::sc_get_curr_simcontext()) {
  const double ticks =
      static_cast<double>(millisecond_) / static_cast<double>(clocks_->khz(domain));
  if (ticks < 1) {
    throw InputError(fmt::format(
        "SystemC's time resolution of {} is too coarse for a clock of {} MHz: set a finer one",
        sc_core::sc_get_time_resolution().to_string(), clocks_->mhz(domain)));
  }
  const bool is_close = std::abs(static_cast<double>(period_) / ticks - 1) <= kRateTolerance;
  plain_until_ = clocks_->all_same_rate() && is_close ? 0 : -1;
}

void Clock::notify(sc_core::sc_event& event, bool next_delta) const {
  if (calendar_ != nullptr) calendar_->give_way();
  next_delta || ticks() != kernel_ticks() ? event.notify(lead()) : event.notify();
}

Cycle Clock::exactly_at(Ticks time) const {
  const auto khz = static_cast<std::uint64_t>(clocks_->khz(domain_));
  return clocks_->first(domain_) +
         static_cast<Cycles>(scaled(time - clocks_->first_time() + 1, khz, millisecond_, 1));
}

Cycle Clock::exactly_after(Ticks time) const {
  return time == clocks_->first_time() ? exactly_at(time) : exactly_at(time - 1) + 1;
}

Ticks Clock::start_of(Cycle cycle) const {
  const auto count =
      static_cast<std::uint64_t>(std::max<Cycles>(cycle - clocks_->first(domain_), 0));
  return clocks_->first_time() +
         scaled(count, millisecond_, static_cast<std::uint64_t>(clocks_->khz(domain_)));
}

}  // namespace ktsim
