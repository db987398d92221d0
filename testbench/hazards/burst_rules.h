// The hazards of bursts between units: where they go, and what they meet on arrival.
#pragma once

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
    std::optional<Origin> self_drain;
    // At the port.
    Origin opener;
    BurstDescriptor burst;
    int words_left = 0;
    /// Whose entry has some of its words in the assembly register.
    std::optional<std::pair<FlitType, Origin>> partial_entry;
  };

  void check_destination(const Outbound& outbound, Cycle cycle);
  void check_company(const Outbound& outbound, Receiver& receiver);
  void check_self_drain(const Outbound& outbound, Receiver& receiver);
  void entry_word_arrives(const FlitMoved& event, Receiver& receiver, int word);

  const Program& program_;
  Findings& findings_;
  PerUnit<Receiver> receivers_;
};

}  // namespace ktsim
