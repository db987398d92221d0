// When a flit is through a clock crossing, with the same clock on both sides.
#pragma once

#include <array>
#include <deque>

#include "isa/machine/machine.h"
#include "sc_models/core/port_part.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// An asynchronous FIFO each way. Both pointers cross synchronisers, so the writer hears of a free
/// slot as late as the reader hears of a flit, and a FIFO shorter than that round trip leaves gaps.
class CrossingTiming final : public PortPart {
 public:
  /// A cluster drops write acknowledgements in front of its FIFO.
  CrossingTiming(const Machine& machine, bool drops_acks, Wire& mesh, Wire& node);

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override;
  void accepted(std::size_t port, Cycle cycle) override;
  void advance(Cycle now) override;
  [[nodiscard]] Cycle next_wake() const override;
  [[nodiscard]] bool blocks_node() const override { return !is_known(links_[kMeshSide].free_at()); }

 private:
  struct Fifo {
    TimedQueue<Flit> flits;
    int unused_slots;
    std::deque<Cycle> freed{};  ///< When the writer sees each slot that has been read.

    Cycle admit(const Flit& flit, Cycle cycle);
  };

  /// The cycle before the one in which the next flit from `port` is on the link at the other side.
  [[nodiscard]] Cycle next_load(std::size_t port) const;
  /// The other side has taken a flit from `port`.
  void free_slot(std::size_t port, Cycle read);

  Cycles latency_;
  bool drops_acks_;
  std::array<LinkPort, 2> links_;
  std::array<Fifo, 2> fifos_;  ///< By the port that writes it.
};

}  // namespace ktsim
