// Reads a driver's register accesses back into the round that it is running.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/events/events.h"
#include "testbench/input/capture.h"

namespace ktsim {

class DriverLog {
 public:
  /// A round begins with the first write of one of these.
  static bool steps_a_round(Register offset);

  /// Any write, in a round or before one.
  void wrote(Register offset, std::uint64_t value);
  /// A node's count of signals as the round begins.
  void baseline(NodeId node, std::uint16_t count) { counts_[node] = {count}; }
  /// The driver has read a node's count. True if that is more than it had seen.
  bool saw(NodeId node, std::uint16_t count);
  /// Turns what the driver has seen since its last step into awaits, one a node.
  std::vector<AwaitMet> take_awaits();
  Artifact take_round();

 private:
  struct Count {
    std::uint16_t baseline = 0;
    std::uint16_t seen = 0;  ///< Since the baseline, like `awaited`.
    std::uint16_t awaited = 0;
  };

  std::array<Artifact::Slot, kStagingSlots> staging_{};
  Kick kick_;
  Artifact round_;
  std::map<NodeId, Count> counts_;
  std::vector<NodeId> polled_;
};

}  // namespace ktsim
