// What the host's own steps guarantee about the movers, and about the units of other meshes.
#pragma once

#include <cstdint>
#include <vector>

#include "testbench/hazards/program.h"

namespace ktsim {

/// These have no place in a mesh's order of dispatch. The host starts them, so its steps within a
/// round give them one: work is meant to come in the order in which it was started.
class HostOrder {
 public:
  explicit HostOrder(const Program& program) : program_(program) {}

  void on(const RoundBegan& /*event*/) { steps_.clear(); }
  void on(const HostStepped& event) { steps_.push_back({event, program_.next_number()}); }
  void on(const AwaitMet& event);

  /// Notes in an outsider's origin which step has started its present work.
  [[nodiscard]] Origin stamped(Origin outsider) const;
  /// For a stamped outsider and any other origin.
  [[nodiscard]] bool precedes(const Origin& one, const Origin& other) const {
    return start_of(one) < start_of(other);
  }
  /// True if the host has seen the work of `earlier` end before it starts that of `later`. A far
  /// mover's words may still be on the link then, so they also need a doorbell behind them.
  [[nodiscard]] bool awaited_before(const Origin& earlier, const Origin& later) const;
  /// True if the host has seen `receiver` signal between the two, as it does for a far burst.
  [[nodiscard]] bool acknowledged_before(const Origin& burst, NodeId receiver,
                                         const Origin& later) const;

 private:
  struct Step {
    HostStepped what;
    std::uint32_t instruction =
        0;  ///< The next to be dispatched, or the last that an await proves.
    NodeId awaited{};
  };

  /// Steps count from 1. Zero stands for what was started before the round's first.
  [[nodiscard]] std::size_t start_of(const Origin& origin) const;
  /// The first such step after `step`, or one past the last.
  [[nodiscard]] std::size_t next(std::size_t step, const HostStepped& what) const;

  const Program& program_;
  std::vector<Step> steps_;
};

}  // namespace ktsim
