// The cycles that each word of a kernel takes, as far as the mesh has no say in them.
#pragma once

#include <functional>
#include <utility>

#include "sc_models/core/vector_lanes.h"

namespace ktsim {

class Archive;

struct WordTimes {
  /// When it writes its result or finds its fault, or starts to wait or to walk.
  Cycle acts;
  /// If it waits for nothing more. A word that walks adds its `cycles_before`.
  Cycle next_fetch;
};

/// Told of each wait for the lanes.
using LaneStall = std::function<void(Cycle from, Cycle until)>;

/// Passes a step through the lanes. `execute` is the cycle after its decoding.
WordTimes time_word(VectorLanes& lanes, const KernelStep& step, Cycle execute,
                    const LaneStall& stalled);

/// At the best pace, from the move before to a step's move number `index`. The first counts from
/// `acts`, and after the last comes the next fetch.
Cycles cycles_before(const KernelStep& step, int index);

/// Times a kernel's way through the lanes without running it. Memory is taken to answer at once, so
/// each step comes as early as it ever can. What collides under any timing therefore collides here.
class LaneRehearsal {
 public:
  LaneRehearsal(const Errata& errata, VectorLanes::Reporter report)
      : lanes_(errata, nullptr, std::move(report)) {}

  /// Returns the cycles from its fetch to the next.
  Cycles play(const KernelStep& step);

  void persist(Archive& archive);

 private:
  VectorLanes lanes_;
  Cycle fetch_;
};

}  // namespace ktsim
