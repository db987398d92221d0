// A hardware counter of the cycles in which something holds, kept as intervals instead of ticked.
#pragma once

#include <algorithm>

#include "isa/base/cycle.h"

namespace ktsim {

/// Intervals are told in the order of their starts, and may reach into the future.
class CycleCounter {
 public:
  /// Counts the cycles from `from` up to `until`, once each however the intervals overlap.
  void cover(Cycle from, Cycle until) {
    if (from > until_) {
      earlier_ += until_ - from_;
      earlier_until_ = until_;
      from_ = from;
    }
    until_ = std::max(until_, until);
  }
  /// An interval whose end `stop` tells later.
  void start(Cycle from) { cover(from, kNever); }
  void stop(Cycle until) { until_ = until; }

  /// These two are for a counter at rest.
  [[nodiscard]] Cycles total() const { return earlier_ + (until_ - from_); }
  void add(Cycles cycles) { earlier_ += cycles; }

  /// What the counter reads in `cycle`, which lies no further back than the last two intervals.
  [[nodiscard]] Cycles at(Cycle cycle) const {
    return earlier_ - std::max<Cycles>(earlier_until_ - cycle, 0) +
           std::max<Cycles>(std::min(cycle, until_) - from_, 0);
  }

 private:
  Cycles earlier_ = 0;
  Cycle earlier_until_ = kLongAgo;
  Cycle from_ = kLongAgo;
  Cycle until_ = kLongAgo;
};

}  // namespace ktsim
