// The hazards of bursts between units: where they go, and what they meet on arrival.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "testbench/hazards/findings.h"

namespace ktsim {

class BurstRules {
 public:
  BurstRules(const Program& program, Findings& findings) : program_(program), findings_(findings) {}

  void sends(const Outbound& outbound, Cycle cycle);
  void fill_began(const Origin& fill);
  /// In the timed mode: what really arrives at a unit's port, in its order.
  void on(const FlitMoved& event);
  /// A cluster is stuck with a flit that the mesh does not take.
  void link_blocked(NodeId node);

 private:
  struct Receiver {
    // In program order.
    std::map<NodeId, Origin> last_burst;  ///< By sender.
    std::map<NodeId, Origin> last_l1_burst;
    std::optional<Origin> last_fill;
    bool fill_assembled_last = false;
    std::optional<Outbound> tile_drain;  ///< The last that this cluster has sent.
    bool blocked = false;
    // At the port.
    Origin opener;
    BurstDescriptor burst;
    int words_left = 0;
    /// Where each word of the assembly register has come from.
    std::array<std::optional<std::pair<FlitType, Origin>>, kEntryWords> assembled;
  };

  void check_destination(const Outbound& outbound, Cycle cycle);
  void check_company(const Outbound& outbound, Receiver& receiver);
  void check_tile_drain(const Outbound& outbound);
  void entry_word_arrives(const FlitMoved& event, Receiver& receiver, int word);

  const Program& program_;
  Findings& findings_;
  PerUnit<Receiver> receivers_;
};

}  // namespace ktsim
