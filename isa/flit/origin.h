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

  /// An outsider has no instruction in this mesh: it is a mover, or a unit of another mesh. Its
  /// `pc` says which.
  static constexpr Origin of_mover(int mesh, NodeId node = {}) {
    return {.pc = static_cast<std::uint16_t>(2 * mesh + 3), .node = node};
  }
  static constexpr Origin of_far_unit(int mesh, NodeId node) {
    return {.pc = static_cast<std::uint16_t>(2 * mesh + 2), .node = node};
  }
  [[nodiscard]] constexpr bool is_outsider() const {
    return instruction == 0 && step == 0 && pc != 0;
  }
  [[nodiscard]] constexpr bool is_mover() const { return is_outsider() && pc % 2 != 0; }
  [[nodiscard]] constexpr int mesh() const { return pc / 2 - 1; }

  /// Program order: the order of dispatch, and within a kernel that of its steps.
  friend constexpr auto operator<=>(const Origin& one, const Origin& other) {
    return std::tie(one.instruction, one.step) <=> std::tie(other.instruction, other.step);
  }
  friend constexpr bool operator==(const Origin& one, const Origin& other) {
    return one.instruction == other.instruction && one.step == other.step;
  }
};

}  // namespace ktsim
