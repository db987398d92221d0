// The instruction that a flit or an access goes back to. The hardware carries no such thing.
#pragma once

#include <cstdint>
#include <tuple>

#include "isa/flit/address.h"

namespace ktsim {

/// It lets an observer name the cause of what it sees, and it changes no behaviour.
struct Origin {
  std::uint32_t instruction = 0;  ///< Its number in dispatch order, from 1. 0 is the host.
  std::uint32_t step = 0;         ///< Within a RUN, the kernel's step, from 1.
  std::uint32_t word = 0;         ///< That step's first word, and where it stands.
  std::uint16_t pc = 0;
  NodeId node;

  /// Program order: the order of dispatch, and within a kernel that of its steps.
  friend constexpr auto operator<=>(const Origin& one, const Origin& other) {
    return std::tie(one.instruction, one.step) <=> std::tie(other.instruction, other.step);
  }
  friend constexpr bool operator==(const Origin& one, const Origin& other) {
    return one.instruction == other.instruction && one.step == other.step;
  }
};

}  // namespace ktsim
