// Reads a driver's accesses to one mesh's registers back into the round that it is running.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/events/events.h"
#include "testbench/input/capture.h"

namespace ktsim {

class Archive;

/// The poll that a read of `value` would end, if the register is one that drivers wait on.
std::optional<PollOp> poll_ended_by(int mesh, Register offset, std::uint64_t value);

class RoundLog {
 public:
  enum class Effect : std::uint8_t {
    kNone,
    kPrepares,    ///< Staging or the mailbox, which a driver uses between rounds.
    kDispatches,  ///< A step that an artifact can express.
    kStartsWork,  ///< One that it cannot: the mover, the interlink, a raw flit that asks nothing.
  };

  [[nodiscard]] Effect effect_of(Register offset) const;
  void wrote(Register offset, std::uint64_t value);

  /// A node's count of signals as the round begins.
  void baseline(NodeId node, std::uint16_t count) { counts_[node] = {count}; }
  /// The driver has read a node's count.
  void saw(NodeId node, std::uint16_t count);
  /// Turns what the driver has seen since its last step into awaits, one a node.
  std::vector<AwaitMet> take_awaits();
  Artifact take_round();

  void persist(Archive& archive);

 private:
  struct Count {
    std::uint16_t baseline = 0;
    std::uint16_t seen = 0;  ///< Since the baseline, like `awaited`.
    std::uint16_t awaited = 0;
  };

  std::array<Artifact::Slot, kStagingSlots> staging_{};
  Artifact::Slot raw_;
  Kick kick_;
  Artifact round_;
  std::map<NodeId, Count> counts_;
  std::vector<NodeId> polled_;
};

}  // namespace ktsim
