// All that one instruction sends to another unit, taken as a single burst.
#pragma once

#include <optional>

#include "isa/cluster/instruction.h"
#include "isa/machine/context.h"
#include "isa/mesh/payloads.h"
#include "isa/vector/sequencer.h"

namespace ktsim {

struct Outbound {
  Origin origin;
  NodeId addressed;
  NodeId receiver;  ///< Where the mesh delivers it.
  NodeKind receiver_kind{};
  BurstDescriptor whole;
  int bursts = 1;
  bool raw = false;  ///< A cluster sends accumulators, not fp16.
  /// If it crosses the interlink, the nodes above are in this mesh.
  std::optional<int> far_mesh{};

  [[nodiscard]] int words() const { return whole.len + 1; }
  /// True if a unit is there and stores it.
  [[nodiscard]] bool is_stored(const Machine& machine) const;
};

/// True for a drain to memory whose writes cross the interlink.
bool writes_far_memory(const Machine& machine, const ClusterInstruction& instruction);

/// The words that a DRAIN or an emitting GEMM sends anywhere. Zero for any other instruction.
int words_drained(const Context& context, const ClusterInstruction& instruction);

std::optional<Outbound> outbound_of(const Context& context, const ClusterInstruction& instruction,
                                    const Origin& origin);
std::optional<Outbound> outbound_of(const Context& context, const KernelStep& step,
                                    const VectorState& state);

}  // namespace ktsim
