// When a router passes each flit on.
#pragma once

#include <array>
#include <vector>

#include "isa/machine/context.h"
#include "isa/mesh/topology.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// Each input is a FIFO and a holding register, whose flit blocks all behind it. Each output is a
/// register with an arbiter whose priority turns every cycle, grant or no grant.
class RouterTiming final : public Part {
 public:
  /// The wires are in the order of `Direction`, null where nothing is attached.
  RouterTiming(const Context& context, NodeId at, const std::array<Wire*, kRouterPorts>& wires);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  [[nodiscard]] int room(std::size_t port) const override { return ports_[port].queue.room(); }
  void offer_later(std::size_t port, std::span<const LaterFlit> flits, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override { return next_grant_; }

 private:
  struct Port {
    TimedQueue<Flit> queue;
    LinkPort link;
    std::size_t wants = 0;     ///< The output of the flit at the queue's head.
    Cycle granted = kLongAgo;  ///< When this output took its last flit, and whose it was.
    Origin winner{};
  };

  Cycle admit(Port& input, const Flit& flit, Cycle cycle);
  void route_head(Port& input);
  void compete(Port& input, Cycle cycle);
  /// Finds the earliest cycle in which some head can be granted.
  void plan();
  void plan_for(const Port& input);

  const Context& context_;
  NodeId at_;
  Cycles input_latency_;
  std::vector<Port> ports_;
  std::array<Direction, 256> routes_{};
  unsigned occupied_ = 0;  ///< A bit for each input that has a flit.
  Cycle next_grant_ = kNever;
  /// The first cycle in which a head wants an output whose link has not said when it is free.
  Cycle unsure_from_ = kNever;
};

}  // namespace ktsim
