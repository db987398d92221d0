// The hazards of bursts between units: where they go, and what they meet on arrival.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "testbench/hazards/unit_checks.h"

namespace ktsim {

class Archive;

class BurstRules {
 public:
  explicit BurstRules(CheckHub& hub)
      : hub_(hub), program_(hub.program()), findings_(hub.findings()) {}

  void sends(const Outbound& outbound, Cycle cycle);
  /// In the timed mode: what really arrives at a unit's port, in its order.
  void on(const RunMoved& event) {
    if (event.link.to.is_unit()) event.for_each([this](const FlitMoved& flit) { arrives(flit); });
  }

  void persist(Archive& archive);

 private:
  struct Receiver {
    // In program order.
    std::map<NodeId, Origin> last_burst;  ///< By sender.
    // At the port.
    Origin opener;
    BurstDescriptor burst;
    int words_left = 0;
  };

  void arrives(const FlitMoved& event);
  void check_destination(const Outbound& outbound, Cycle cycle);
  void check_company(const Outbound& outbound, Receiver& receiver);

  CheckHub& hub_;
  const Program& program_;
  Findings& findings_;
  PerUnit<Receiver> receivers_;
};

}  // namespace ktsim
