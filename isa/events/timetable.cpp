// Hands the cycles out in order.
#include "isa/events/timetable.h"

#include <algorithm>
#include <utility>

#include "isa/base/error.h"

namespace ktsim {

void Timetable::open(NodeId unit, Cycle start, const UnitTimes& times) {
  Unit& own = units_[unit] = {start, {}};
  std::ranges::copy(times, own.left.begin());
}

bool Timetable::close() {
  return std::ranges::all_of(std::exchange(units_, {}), [](const auto& each) {
    return std::ranges::all_of(each.second.left, &std::span<const Cycles>::empty);
  });
}

Cycles Timetable::next_kernel_cycles(NodeId unit) {
  return units_.empty() ? 0 : take(unit, Moment::kKernelCycles) - units_.at(unit).start;
}

Cycle Timetable::take(NodeId unit, Moment moment) {
  Unit& own = units_[unit];
  std::span<const Cycles>& left = own.left[static_cast<std::size_t>(moment)];
  if (left.empty()) throw InternalError("a reused round does more than the one that was simulated");
  return own.start + std::exchange(left, left.subspan(1)).front();
}

}  // namespace ktsim
