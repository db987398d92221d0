// Sums of costs.
#include "testbench/report/cost.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ktsim {

Cycles Path::total() const { return std::reduce(cycles.begin(), cycles.end()); }

const CauseWords& Path::largest() const {
  return kCauses[static_cast<std::size_t>(std::ranges::max_element(cycles) - cycles.begin())];
}

Path& Path::operator+=(const Path& more) {
  std::ranges::transform(cycles, more.cycles, cycles.begin(), std::plus());
  return *this;
}

double Cost::mean_units() const {
  return static_cast<double>(unit_cycles) / static_cast<double>(std::max<Cycles>(cycles(), 1));
}

Cost& Cost::operator+=(const Cost& more) {
  path += more.path;
  for (const auto count : {&Cost::rounds, &Cost::lone_cycles, &Cost::unit_cycles, &Cost::macs,
                           &Cost::lane_ops, &Cost::bytes_read, &Cost::bytes_written,
                           &Cost::staged_flits, &Cost::bytes_sent, &Cost::bytes_fetched})
    this->*count += more.*count;
  return *this;
}

Cost cost_of(const HostAccessed& transfer) {
  Cost cost;
  (transfer.write ? cost.bytes_sent : cost.bytes_fetched) =
      static_cast<std::int64_t>(transfer.bytes);
  return cost;
}

void rank(std::vector<Advice>& advice, Cycles cycles) {
  std::erase_if(advice, [&](const Advice& each) { return each.cycles_saved <= cycles / 1000; });
  std::ranges::stable_sort(advice, std::greater(), &Advice::cycles_saved);
}

}  // namespace ktsim
