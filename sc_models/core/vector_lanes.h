// The beats in flight in a vector core's lanes, and the scoreboard that watches them.
#pragma once

#include <deque>

#include "isa/vector/datapath.h"

namespace ktsim {

/// Nothing outside the core can reach the lanes, so they keep their own time, ahead of the
/// sequencer's. Calls must come in the order of the cycles that they name.
class VectorLanes {
 public:
  /// Fetching each further word of a chain.
  static constexpr Cycles kGatherCycles = 4;

  VectorLanes(const Errata& errata, VectorDatapath& datapath)
      : errata_(errata), datapath_(datapath) {}

  /// The first cycle in which the sequencer sees the lanes empty.
  [[nodiscard]] Cycle empty_at() const;

  /// Hands the stages their words, the first in cycle `execute`. Returns the cycle of the last.
  Cycle configure(const Chain& chain, Cycle execute);
  /// The first cycle from `cycle` on in which the scoreboard lets the chain's first beat go.
  Cycle await_operands(const Chain& chain, Cycle cycle);
  /// Issues a beat a cycle, and returns the cycle of the last.
  Cycle issue(const Chain& chain, Cycle first);

  /// The first cycle from `cycle` on in which a predicate register may be read as a whole.
  Cycle await_predicate(int pr, Cycle cycle);
  /// A reduction's beats, from `first` on. Returns the cycle in which its result is out.
  Cycle reduce(int beats, Cycle first);
  /// Writes back everything, for a step that waits until the lanes are empty.
  void drain() { retire_through(kNever); }

 private:
  struct Beat {
    Chunk value;
    Cycle issued;
    int depth = 0;
    int stages_done = 0;
    int chunk = 0;
    int target = 0;  ///< The vector register, or for a compare the predicate register.
    bool compares = false;
    LaneMask compared = 0;
    LaneMask lanes = 0;  ///< Those that it writes.

    [[nodiscard]] Cycle reaches(int stage) const;
    [[nodiscard]] Cycle written() const { return reaches(depth); }
  };

  /// Takes a beat through the stages that it reaches by `cycle`.
  void evaluate_through(Beat& beat, Cycle cycle);
  void retire_through(Cycle cycle);
  /// The cycle in which the last compare in flight writes `pr`.
  [[nodiscard]] Cycle predicate_written(int pr) const;

  const Errata& errata_;
  VectorDatapath& datapath_;
  /// One set of registers drives the stages, whichever instruction a beat came from.
  Indexed<Stage, kLongestChain> stages_{};
  std::deque<Beat> beats_;
  Indexed<int, kVectorRegisters> pending_{};
  Cycle last_issue_ = kLongAgo;
};

}  // namespace ktsim
