// The cycles of a timed round's observations, which the fast engine can give to its own.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "isa/base/cycle.h"
#include "isa/flit/address.h"

namespace ktsim {

/// Each unit sends the events of one kind in the same order in both modes.
enum class Moment : std::uint8_t {
  kInstructionBegan,
  kInstructionEnded,
  kKernelStepBegan,
  kTileAccessed,
  kSweepBegan,
  kKernelCycles,  ///< No event: the result of a RUN.
};
inline constexpr std::size_t kMoments = 6;

/// In the unit's own cycles, counted from the start of the round.
using UnitTimes = std::array<std::vector<Cycles>, kMoments>;

class Timetable {
 public:
  /// `times` must stay until `close`.
  void open(NodeId unit, Cycle start, const UnitTimes& times);
  /// Returns false if some have not been asked for.
  bool close();

  /// `kNever` if it is not open.
  Cycle next(NodeId unit, Moment moment) { return units_.empty() ? kNever : take(unit, moment); }
  /// Zero if it is not open.
  Cycles next_kernel_cycles(NodeId unit);

 private:
  struct Unit {
    Cycle start;
    std::array<std::span<const Cycles>, kMoments> left;
  };

  Cycle take(NodeId unit, Moment moment);

  std::map<NodeId, Unit> units_;
};

}  // namespace ktsim
