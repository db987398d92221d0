// The hazards of bursts that only clusters have: mixed entries, and drains into a tile.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "isa/cluster/instruction.h"
#include "testbench/hazards/findings.h"

namespace ktsim {

class Archive;

class ClusterBursts {
 public:
  ClusterBursts(const Program& program, Findings& findings)
      : program_(program), findings_(findings) {}

  /// A transfer that a cluster will store.
  void expect(const Outbound& outbound);
  void fill_began(const Origin& fill);
  /// Word number `word` of an entry arrives, in the timed mode.
  void entry_word_arrives(const FlitMoved& event, int word);
  /// A unit is stuck with a flit that the mesh does not take.
  void link_blocked(NodeId node);

  void persist(Archive& archive);

 private:
  struct Receiver {
    // In program order.
    std::map<NodeId, Origin> last_l1_burst;  ///< By sender.
    std::optional<Origin> last_fill;
    bool fill_assembled_last = false;
    std::optional<Outbound> tile_drain;  ///< The last that this unit has sent.
    bool blocked = false;
    /// Where each word of the assembly register has come from.
    std::array<std::optional<std::pair<FlitType, Origin>>, kEntryWords> assembled;
  };

  void check_tile_drain(const Outbound& outbound);

  const Program& program_;
  Findings& findings_;
  PerUnit<Receiver> receivers_;
};

}  // namespace ktsim
