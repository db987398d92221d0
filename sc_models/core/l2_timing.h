// When a unit's L2 adapter passes a flit on, or answers it.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "isa/agent/l2_adapter.h"
#include "sc_models/core/part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// Outbound there is one register. Inbound there is only a multiplexer, which prefers the adapter's
/// own responses. So that it adds no cycle there, the adapter works a cycle ahead: at time `now` it
/// settles cycle `now + 1`, and does so again for whatever it is told later within `now`.
class L2Timing final : public Part {
 public:
  /// Its two ports.
  static constexpr std::size_t kMeshSide = 0;
  static constexpr std::size_t kNodeSide = 1;

  L2Timing(const Machine& machine, NodeKind unit, Wire& mesh, Wire& node);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override;
  /// True if it holds a flit from its unit that nothing is due to move.
  [[nodiscard]] bool blocks_node() const;

  [[nodiscard]] L2Adapter& adapter() { return adapter_; }
  [[nodiscard]] const L2Window& window() const { return adapter_.window(); }

 private:
  struct Waiting {
    Flit flit;
    Cycle from;
  };
  /// Whose flit is on a link.
  enum class Source : std::uint8_t { kThrough, kAdapter };

  // The first cycle in which each stage can act, as far as is known.
  [[nodiscard]] Cycle next_launch() const;
  [[nodiscard]] Cycle next_release() const;
  [[nodiscard]] Cycle next_reply() const;
  [[nodiscard]] Cycle next_response() const;
  [[nodiscard]] Cycle next_inbound() const;

  /// Loads the outbound register, if it is known when that is free.
  Cycle capture(const Flit& flit, Cycle cycle);
  /// The outbound register's flit goes to the store or to the mesh.
  void release(Cycle cycle);
  void vacate(Cycle cycle);
  void launch(const Flit& response, Cycle cycle);
  void pass_inbound(Cycle cycle);
  void send(std::size_t port, Source source, const Flit& flit, Cycle cycle);

  const MeshMap& map_;
  L2Adapter adapter_;
  std::array<Wire*, 2> wires_;
  std::array<LinkPort, 2> links_;
  std::array<Source, 2> sources_{};

  std::optional<Waiting> outbound_;
  std::optional<L2Adapter::Route> route_;  ///< Of `outbound_`, from its first cycle on.
  Cycle vacant_at_ = kLongAgo;

  TimedQueue<Flit> responses_;
  int credit_;
  std::deque<Cycle> credit_returns_;
  Cycle launched_at_ = kLongAgo;
  Cycle read_moved_at_ = kLongAgo;  ///< When the read was taken, or launched a word.

  std::optional<Waiting> inbound_;
  std::optional<Waiting> request_;  ///< A control request that has been taken.
  std::optional<Flit> reply_;
  Cycle replied_at_ = kLongAgo;
};

}  // namespace ktsim
