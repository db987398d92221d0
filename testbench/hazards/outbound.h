// All that one instruction sends to another unit, taken as a single burst.
#pragma once

#include <optional>

#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/machine/machine.h"

namespace ktsim {

struct Outbound {
  Origin origin;
  NodeId addressed;
  NodeId receiver;  ///< Where the mesh delivers it.
  NodeKind receiver_kind{};
  BurstDescriptor whole;
  int bursts = 1;
  /// If it crosses the interlink, the nodes above are in this mesh.
  std::optional<int> far_mesh{};

  /// `descriptor` is the flit that opens its first burst.
  static Outbound opened_by(const Flit& descriptor, const Machine& machine, int words);

  [[nodiscard]] int words() const { return whole.len + 1; }
  /// True if a unit is there and stores it.
  [[nodiscard]] bool is_stored(const Machine& machine) const;
  /// The same for a unit that would acknowledge it.
  [[nodiscard]] bool is_answered(const Machine& machine) const;
};

}  // namespace ktsim
