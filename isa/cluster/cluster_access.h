// What a FILL and a drain touch. `Sweep` says the same of a GEMM.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "isa/cluster/sweep.h"
#include "isa/flit/payloads.h"
#include "isa/mesh/topology.h"

namespace ktsim {

/// It refers to the instruction, which must outlive it.
class FillAccess {
 public:
  FillAccess(const ClusterInstruction& fill, NodeId self) : fill_(fill), self_(self) {}

  [[nodiscard]] int entries() const { return fill_.count(); }
  /// The cluster counts entries in eight bits, so a longer FILL never ends.
  [[nodiscard]] bool ends() const { return entries() <= std::numeric_limits<std::uint8_t>::max(); }
  [[nodiscard]] L1Place place(const Machine& machine, int entry) const {
    return L1Place::of(machine, fill_.sel, fill_.fbank, fill_.eoff + entry);
  }

  /// The words of memory behind one entry.
  [[nodiscard]] std::size_t entry_words() const {
    return fill_.preq ? kEntryWords : kFp16EntryBytes / kWordBytes;
  }
  [[nodiscard]] std::size_t words() const {
    return static_cast<std::size_t>(entries()) * entry_words();
  }
  /// The lanes of an entry that its word number `word` goes into, a bit each.
  [[nodiscard]] unsigned lanes_of(std::size_t word) const {
    return fill_.preq ? (1U << kEntryLanes) - 1 : 1U << word / (entry_words() / kEntryLanes);
  }

  [[nodiscard]] bool is_shared() const { return fill_.npeer != 0; }
  /// Neither quantised nor shared, which is all that an L2 adapter serves.
  [[nodiscard]] bool is_verbatim() const { return fill_.preq && !is_shared(); }
  /// Of the clusters that share a fetch only the lowest asks. The others' addresses are not used.
  [[nodiscard]] bool fetches() const {
    for (int index = 0; index < fill_.npeer; ++index) {
      if (peer_at(fill_.peers, index).packed() <= self_.packed()) return false;
    }
    return true;
  }
  /// The nodes that its fetch reaches besides.
  [[nodiscard]] std::vector<NodeId> sharers(const MeshMap& map) const {
    std::vector<NodeId> nodes(fetches() ? static_cast<std::size_t>(fill_.npeer) : 0);
    for (int index = 0; NodeId & node : nodes) node = exit_node(map, peer_at(fill_.peers, index++));
    return nodes;
  }

 private:
  const ClusterInstruction& fill_;
  NodeId self_;
};

/// The sub-tiles that an instruction sends out, from the first on. `DrainTarget` says where to.
struct DrainAccess {
  int sub_tiles = 0;
  bool raw = false;  ///< As accumulators, not as fp16.

  /// A fused DRAIN reads nothing.
  static DrainAccess of_drain(const ClusterInstruction& drain) {
    return drain.fuse ? DrainAccess{} : DrainAccess{drain.count(), drain.drains_raw()};
  }
  static DrainAccess of(const Sweep& sweep) {
    return {sweep.emits_words() ? sweep.sub_tiles() : 0};
  }
  static DrainAccess of(const Context& context, const ClusterInstruction& instruction) {
    if (instruction.op == ClusterOp::kGemm) return of(Sweep(context, instruction));
    return instruction.op == ClusterOp::kDrain ? of_drain(instruction) : DrainAccess{};
  }

  [[nodiscard]] int words_a_sub_tile() const { return raw ? 2 : 1; }
  [[nodiscard]] int words() const { return sub_tiles * words_a_sub_tile(); }
  [[nodiscard]] int bursts() const { return (words() + kBurstWords - 1) / kBurstWords; }
};

/// True if a DRAIN retires only when all of an emitting GEMM's words have left.
inline bool waits_for_all_words(const ClusterInstruction& drain, int emitted) {
  return !drain.fuse || drain.count() >= emitted;
}

/// True for a drain to memory whose writes cross the interlink.
inline bool writes_far_memory(const Machine& machine, const ClusterInstruction& instruction) {
  return machine.meshes != 1 && !instruction.dnode && instruction.dfin != NodeId{};
}

}  // namespace ktsim
