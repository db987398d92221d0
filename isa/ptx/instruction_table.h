// Every instruction, by its opcode.
#pragma once

#include <span>

#include "isa/ptx/warp.h"

namespace ktsim::ptx {

/// Reads a statement once, and returns what running it does.
using Definition = Action (*)(Decoder&);

struct Instruction {
  std::string_view opcode;
  Definition definition;
};
using Family = std::span<const Instruction>;

Family control_instructions();
Family memory_instructions();
/// Arithmetic, logic, comparisons, conversions and atomics.
Family scalar_instructions();
Family video_instructions();
/// What lanes do together, and images.
Family warp_instructions();

// `mbarrier` and `cp.async.mbarrier`.
Action phase_barrier(Decoder& decoder);
Action arrive_after_copies(Decoder& decoder);

/// Null if there is none.
Definition find_instruction(std::string_view opcode);

/// `target = compute(sources...)` in each active lane.
template <class Compute, class... Rows>
Action lanewise(Compute compute, Row target, Rows... sources) {
  return [=](Warp& warp) {
    Lanes& result = warp[target];
    [&](const auto&... values) {
      if (warp.active() == kWholeWarp) {
        for (int lane = 0; lane < kWarpSize; ++lane) result[lane] = compute(values[lane]...);
      } else {
        for_each_lane(warp.active(), [&](int lane) { result[lane] = compute(values[lane]...); });
      }
    }(warp[sources]...);
  };
}

}  // namespace ktsim::ptx
