// The memory agent: its ports, the mover and the interlink, their shared way to DRAM, and the links
// that the dispatch agent shares with them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "isa/agent/registers.h"
#include "sc_models/core/dram_port.h"
#include "sc_models/core/memory_port.h"

namespace ktsim {

class Archive;

class InterlinkTiming;
class InterlinkWires;
class MoverTiming;

/// Its ports are the map's memory ports in order, and then the dispatch agent. That last pair of
/// links has no register: a flit is offered in the cycle in which it moves.
class MemoryAgentTiming final : public Part {
 public:
  MemoryAgentTiming(const Context& context, std::span<Wire* const> wires, DramChannels& channels);
  ~MemoryAgentTiming() override;

  /// For a machine of several meshes.
  InterlinkTiming& add_interlink(InterlinkWires& wires);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void room_changed(Cycle cycle) override { agenda_.at(std::max(cycle - 1, stepped_ + 1)); }
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override { return std::min(agenda_.next(), next_upward_); }

  [[nodiscard]] DramPort& dram_port() { return dram_; }
  /// True while a read or a write is on its way through DRAM, the mover or the interlink.
  [[nodiscard]] bool busy() const;
  void add_blockages(std::vector<Blockage>& all) const;

  /// The mover's and the interlink's registers. A command has its data beat in `cycle`. Both throw
  /// `InputError` for what is not modelled.
  [[nodiscard]] std::uint64_t status(Register offset, Cycle now);
  void command(Register offset, std::uint64_t value, Cycle cycle);
  /// The changes that a host polls for, since the last call: a set of `Interrupt`s.
  unsigned take_changes() { return std::exchange(changes_, 0); }

  /// These three are as in `Device`.
  [[nodiscard]] bool is_idle(Cycle now);
  void persist(Archive& archive);
  void persist_timing(Archive& archive);
  /// Of the arbiters that the units' flits pass.
  [[nodiscard]] std::vector<Turn*> turns();

 private:
  struct Station;
  /// The one outbound register of the dispatch agent, or of the interlink. Its flit leaves by the
  /// port on its destination's row, or else by the first.
  struct Outbound {
    std::optional<Flit> flit;
    Station* station = nullptr;
  };
  struct Station {
    std::unique_ptr<MemoryPort> port;
    Wire* wire;
    LinkPort link;
    std::optional<Flit> reply{};       ///< In the port's register, and not yet offered to the link.
    const Outbound* sender = nullptr;  ///< Of the link's last flit, unless that was the port's own.
    Flit upward{};                     ///< Offered by the mesh, for the dispatch agent.
    Cycle upward_from = kNever;
    std::optional<Flit> outward{};  ///< The same, for the interlink.
    Cycle outward_from = kNever;
  };

  /// Most runs never use it, so it is made on demand.
  MoverTiming& mover();
  void step(Cycle cycle);
  void step_mover_and_interlink(Cycle cycle);
  /// One flit a cycle goes to the interlink, and the ports take turns.
  void pass_outward(Cycle cycle);
  void hold(Outbound& outbound, const Flit& flit);
  static bool has_left(const Outbound& outbound, Cycle cycle);
  /// The dispatch agent goes first, then the interlink, and then the port.
  void serve_link(Station& station, Cycle cycle);
  Cycle admit_dispatched(const Flit& flit, Cycle cycle);
  /// One flit a cycle goes up to the dispatch agent, and the ports take turns.
  void pass_upward(Cycle cycle);

  const Context& context_;
  Cycles lookahead_;
  Cycle stepped_ = kLongAgo;
  Agenda agenda_;
  DramPort dram_;
  std::vector<Station> stations_;

  Wire& dispatch_wire_;
  LinkPort dispatch_link_;
  TimedQueue<Flit> dispatched_;
  Outbound dispatch_;
  Outbound injected_;
  Turn upward_turn_;
  Cycle next_upward_ = kNever;

  std::unique_ptr<MoverTiming> mover_;
  std::unique_ptr<InterlinkTiming> interlink_;
  std::size_t outward_turn_ = 0;
  unsigned changes_ = 0;
};

}  // namespace ktsim
