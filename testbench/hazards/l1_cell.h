// The last accesses of one entry of an L1.
#pragma once

#include "testbench/hazards/race.h"

namespace ktsim {

struct L1Access {
  Origin origin;
  Cycle cycle = kLongAgo;
  BankUse use{};

  [[nodiscard]] bool happened() const { return cycle != kLongAgo; }
  [[nodiscard]] bool writes() const { return use <= BankUse::kStore; }
  [[nodiscard]] bool is_like(const L1Access& other) const {
    return origin == other.origin && cycle == other.cycle && use == other.use;
  }
  [[nodiscard]] Race::Access side() const { return {origin, cycle, writes()}; }
};

struct L1Cell {
  L1Access write;  ///< The last in program order, which is not always the last in time.
  L1Access read;

  /// Calls `compare(earlier, later)` for each access on record that conflicts with the new one.
  template <class Compare>
  void record(const L1Access& access, const ProgramOrder& order, Compare compare) {
    const auto hold_against = [&](const L1Access& other) {
      if (!other.happened() || other.origin == access.origin) return;
      order.precedes(other.origin, access.origin) ? compare(other, access) : compare(access, other);
    };
    hold_against(write);
    if (access.writes()) hold_against(read);
    L1Access& last = access.writes() ? write : read;
    if (!order.precedes(access.origin, last.origin)) last = access;
  }
};

/// Records an access of a run of cells. `compare` takes the cell's index first, and returns false
/// if it has had something to report. In program order, a cell that is like such a quiet neighbour
/// needs no look of its own.
template <class Compare>
void record_run(std::span<L1Cell> cells, const L1Access& access, const Program& program,
                Compare compare) {
  for (std::size_t index = 0; index < cells.size();) {
    L1Cell& cell = cells[index];
    const L1Cell before = cell;
    bool is_quiet = !program.timed();
    cell.record(access, program.order(), [&](const L1Access& earlier, const L1Access& later) {
      is_quiet = compare(static_cast<int>(index), earlier, later) && is_quiet;
    });
    const auto side = access.writes() ? &L1Cell::write : &L1Cell::read;
    const bool is_replaced = !(cell.*side).is_like(before.*side);
    for (++index; is_quiet && index < cells.size() && cells[index].write.is_like(before.write) &&
                  cells[index].read.is_like(before.read);
         ++index) {
      if (is_replaced) cells[index].*side = access;
    }
  }
}

/// Neighbouring entries mostly have the same two instructions behind them, so the last pair
/// that was found to be ordered is kept.
class OrderMemo {
 public:
  template <class Decide>
  bool ordered(const L1Access& earlier, const L1Access& later, Decide decide) {
    if (!known_ || earlier.origin != earlier_ || later.origin != later_ || earlier.use != use_) {
      *this = {earlier, later, decide()};
    }
    return known_;
  }

  OrderMemo() = default;

 private:
  OrderMemo(const L1Access& earlier, const L1Access& later, bool ordered)
      : earlier_(earlier.origin), later_(later.origin), use_(earlier.use), known_(ordered) {}

  Origin earlier_;
  Origin later_;
  BankUse use_{};
  bool known_ = false;
};

/// A read in the cycle of a write gets the old entry.
inline Cycles slack_between(const L1Access& earlier, const L1Access& later) {
  return later.cycle - earlier.cycle - (earlier.writes() ? 1 : 0);
}

}  // namespace ktsim
