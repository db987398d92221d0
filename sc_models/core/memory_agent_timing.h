// The memory agent: its ports, their shared way to DRAM, and the links that the dispatch agent
// shares with them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sc_models/core/dram_port.h"
#include "sc_models/core/memory_port.h"

namespace ktsim {

/// Its ports are the map's memory ports in order, and then the dispatch agent. That last pair of
/// links has no register: a flit is offered in the cycle in which it moves.
class MemoryAgentTiming final : public Part {
 public:
  MemoryAgentTiming(const Context& context, std::span<Wire* const> wires, DramChannels& channels);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override { return std::min(agenda_.next(), next_upward_); }

  [[nodiscard]] DramPort& dram_port() { return dram_; }
  /// True while a read or a write is on its way through DRAM.
  [[nodiscard]] bool busy() const;

 private:
  struct Station {
    std::unique_ptr<MemoryPort> port;
    Wire* wire;
    LinkPort link;
    std::optional<Flit> reply{};   ///< In the port's register, and not yet offered to the link.
    bool dispatching = false;      ///< The link's last flit was the dispatch agent's.
    std::optional<Flit> upward{};  ///< Offered by the mesh, for the dispatch agent.
    Cycle upward_from = kNever;
  };

  void step(Cycle cycle);
  /// The dispatch agent's flit leaves by the port on its destination's row, or else by the first.
  Station& station_for(const Flit& flit);
  void send_dispatched(Cycle cycle);
  Cycle admit_dispatched(const Flit& flit, Cycle cycle);
  /// One flit a cycle goes up to the dispatch agent, and the ports take turns.
  void pass_upward(Cycle cycle);

  Cycles lookahead_;
  Agenda agenda_;
  DramPort dram_;
  std::vector<Station> stations_;

  Wire& dispatch_wire_;
  LinkPort dispatch_link_;
  TimedQueue<Flit> dispatched_;
  Station* last_dispatch_ = nullptr;
  std::size_t upward_turn_ = 0;
  Cycle next_upward_ = kNever;
};

}  // namespace ktsim
