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

// phase_barriers.cpp: `mbarrier`, `cp.async.mbarrier`, and what a bulk copy does to its barrier.
Action phase_barrier(Decoder& decoder);
Action arrive_after_copies(Decoder& decoder);
void complete_bulk_copy(Warp& warp, int lane, const AddressOperand& barrier,
                        SharedMemory::Copy copy);

// copies.cpp
Action copy_async(Decoder& decoder);

// runtime.cpp
/// A call of one of CUDA's own functions, such as `vprintf`. Empty if there is none of this form.
Action runtime_call(Decoder& decoder, std::string_view name, const std::vector<Slot>& arguments,
                    const std::vector<Slot>& results);
Action allocate_on_stack(Decoder& decoder);
Action save_stack(Decoder& decoder);
Action restore_stack(Decoder& decoder);

/// Calls `go(lanes, value)` for each value that some of `among` have in `values`.
template <class Go>
void for_each_value(LaneSet among, const Lanes& values, std::uint64_t mask, const Go& go) {
  for (LaneSet left = among; left != 0;) {
    const std::uint64_t value = values[std::countr_zero(left)] & mask;
    LaneSet same = 0;
    for_each_lane(left, [&](int lane) {
      same |= static_cast<LaneSet>((values[lane] & mask) == value) << lane;
    });
    left &= ~same;
    go(same, value);
  }
}

/// Null if there is none.
Definition find_instruction(std::string_view opcode);

inline Action nothing() {
  return [](Warp& /*warp*/) {};
}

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
