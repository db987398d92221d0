// The beats in flight in a vector core's lanes, and the scoreboard that watches them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "isa/vector/datapath.h"

namespace ktsim {

class Archive;

inline int reduction_beats(const KernelStep& step) {
  return step.chunks * (reduction_row(step.instruction.kind).leaf ? 2 : 1);
}

/// Nothing outside the core can reach the lanes, so they keep their own time, ahead of the
/// sequencer's. Calls must come in the order of the cycles that they name.
class VectorLanes {
 public:
  using Reporter = std::function<void(const Collision&)>;

  /// Without a datapath it keeps the time alone.
  VectorLanes(const Errata& errata, VectorDatapath* datapath, Reporter report)
      : errata_(errata),
        datapath_(datapath),
        report_(std::move(report)),
        values_(datapath != nullptr ? kMostInFlight : 0) {}

  /// Hands the stages their words, the first in cycle `execute`. Returns the cycle of the last.
  Cycle configure(const KernelStep& step, Cycle execute);
  /// The first cycle from `cycle` on in which the scoreboard lets the chain's first beat go.
  Cycle await_operands(const KernelStep& step, Cycle cycle);
  /// Issues a beat a cycle, and returns the cycle of the last.
  Cycle issue(const KernelStep& step, Cycle first);

  /// The cycle, from `cycle` on, in which an ANY or ALL reads predicate register `pr`.
  Cycle await_predicate(const KernelStep& step, int pr, Cycle cycle);
  /// The first cycle from `cycle` on in which the sequencer sees the lanes empty.
  Cycle await_empty(const KernelStep& step, Cycle cycle);
  /// Writes back what is due by `cycle`. Returns the cycle of the last write that is still to come.
  Cycle catch_up(Cycle cycle);
  /// A reduction's beats, from `first` on. Returns the cycle in which its result is out.
  Cycle reduce(const KernelStep& step, Cycle first);

  /// Writes back all that is in flight.
  void write_back() { catch_up(kNever); }
  void persist(Archive& archive);

 private:
  /// No beat stays longer than so many cycles.
  static constexpr std::size_t kMostInFlight = 64;

  struct Beat {
    Origin origin;
    Cycle issued;
    std::uint8_t depth = 0;
    std::uint8_t stages_done = 1;
    std::uint8_t chunk = 0;
    std::uint8_t phase = 0;
    std::uint8_t target = 0;  ///< The vector register, or for a compare the predicate register.
    bool compares = false;
    LaneMask compared = 0;
    LaneMask lanes = 0;  ///< Those that it writes.

    [[nodiscard]] Cycle reaches(int stage) const;
    [[nodiscard]] Cycle written() const { return reaches(depth); }
  };
  /// The last compare into a predicate register: its first beat's write, and one a cycle after.
  struct Compare {
    Origin origin;
    Cycle first_written = kLongAgo;
    int beats = 0;
    int chunks = 0;

    [[nodiscard]] Cycle last_written() const { return first_written + (beats - 1); }
  };

  [[nodiscard]] std::span<Beat> in_flight() { return std::span(beats_).subspan(retired_); }
  [[nodiscard]] Chunk& value_of(const Beat& beat) {
    return values_[static_cast<std::size_t>(beat.issued.count) % kMostInFlight];
  }
  void evaluate_first_stage(const KernelStep& step, Beat& beat);
  /// Takes a beat through the stages that it reaches by `cycle`.
  void evaluate_through(Beat& beat, Cycle cycle);
  void retire_through(Cycle cycle);
  void write(Beat& beat);

  void check_stage(const KernelStep& step, int stage, Cycle cycle);
  void check_operands(const KernelStep& step, Cycle first);
  void check_mask(const KernelStep& step, Cycle first) const;

  const Errata& errata_;
  VectorDatapath* datapath_;
  Reporter report_;
  /// One set of registers drives the stages, whichever instruction a beat came from.
  Indexed<Stage, kLongestChain> stages_{};
  std::vector<Beat> beats_;
  std::vector<Chunk> values_;
  std::size_t retired_ = 0;  ///< Those at the front of `beats_` that have been written back.
  Indexed<int, kVectorRegisters> pending_{};
  Indexed<Compare, 4> compares_{};
  Cycle last_issue_ = kLongAgo;
  Origin last_issuer_;
};

}  // namespace ktsim
