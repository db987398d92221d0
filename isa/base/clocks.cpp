// Converts between clocks in integers.
#include "isa/base/clocks.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace ktsim {

std::string_view to_string(Domain domain) {
  static constexpr std::array kNames{"mesh", "cluster", "vector", "agent", "dram"};
  return kNames[static_cast<std::size_t>(domain)];
}

void Clocks::set(const Rates& rates) {
  rates_ = rates;
  std::ranges::transform(rates, khz_.begin(), [](double mhz) { return std::llround(mhz * 1000); });
}

bool Clocks::all_same_rate() const {
  return std::ranges::adjacent_find(khz_, std::not_equal_to()) == khz_.end();
}

Cycle Clocks::scaled(Domain from, Cycle cycle, Domain to, std::int64_t round_up) const {
  const Cycles count = cycle - first(from);
  // Below this a product with any rate fits in 63 bits.
  constexpr Cycles kSmall = Cycles{1} << 38;
  if (count >= 0 && count < kSmall) return first(to) + (count * khz(to) + round_up) / khz(from);
  // Whole milliseconds, rounded down, and the cycles that are left.
  const Cycles whole = count / khz(from) - (count < 0 ? 1 : 0);
  return first(to) + whole * khz(to) +
         ((count - whole * khz(from)) * khz(to) + round_up) / khz(from);
}

Cycle Clocks::next_together(Cycle cycle, Cycles multiple) const {
  const std::int64_t common =
      std::reduce(khz_.begin(), khz_.end(), std::int64_t{0}, std::gcd<std::int64_t, std::int64_t>);
  const Cycles period = std::lcm(multiple, khz(Domain::kMesh) / common);
  return cycle + (period - (cycle - first(Domain::kMesh)) % period) % period;
}

double Clocks::picoseconds_at(Cycle cycle, double fraction) const {
  const Era& era = *std::prev(
      std::upper_bound(eras_.begin() + 1, eras_.end(), cycle,
                       [](Cycle wanted, const Era& each) { return wanted < each.first; }));
  return era.picoseconds + (static_cast<double>(cycle - era.first) + fraction) * 1e6 / era.mhz;
}

void Clocks::change(const Rates& rates, Cycle cycle, std::uint64_t time) {
  auto first = first_;
  for (const Domain domain : kDomains) first[index(domain)] = during(Domain::kMesh, cycle, domain);
  first_ = first;
  eras_.push_back({cycle, picoseconds_at(cycle), rates.front()});
  set(rates);
  first_time_ = time;
  ++changes_;
}

}  // namespace ktsim
