// Times a kernel's way through the lanes without running it.
#pragma once

#include "sc_models/core/vector_lanes.h"

namespace ktsim {

/// Memory is taken to answer at once, so each step comes as early as it ever can. What collides in
/// the lanes under any timing therefore collides here.
class LaneRehearsal {
 public:
  LaneRehearsal(const Errata& errata, VectorLanes::Reporter report)
      : errata_(errata), lanes_(errata, nullptr, std::move(report)) {}

  /// `state` is as `next_step` left it.
  void play(const KernelStep& step, const VectorState& state);

 private:
  /// Returns the cycle of the next fetch.
  Cycle play_word(const KernelStep& step, const VectorState& state, Cycle execute);

  const Errata& errata_;
  VectorLanes lanes_;
  Cycle fetch_;
};

}  // namespace ktsim
