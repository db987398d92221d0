// The signals of the links, the queues, the memory agent and the dispatch agent.
#pragma once

#include <array>
#include <vector>

#include "isa/machine/context.h"
#include "sc_models/signals/declarer.h"

namespace ktsim {

class MeshSignals {
 public:
  /// Declares them, and subscribes.
  MeshSignals(const Context& context, const SignalFilter& filter, SignalSchedule& schedule);

  void on(const FlitOffered& event);
  void on(const FlitMoved& event);
  void on(const QueueChanged& event);
  void on(const MemoryAccessed& event);
  void on(const DispatchCounters& event);
  void on(const MoverChanged& event);
  void on(const PacketSent& event);
  void on(const CreditChanged& event) {
    schedule_.set(starved_, event.cycle, event.starved ? 1 : 0);
  }

 private:
  struct Wires {
    SignalId valid = SignalId::kNone;
    SignalId busy = SignalId::kNone;
    SignalId data = SignalId::kNone;
  };
  struct Channel {
    SignalId valid;
    SignalId address;
    SignalId bytes;
  };
  static constexpr std::size_t kQueueKinds =
      static_cast<std::size_t>(QueueChanged::Queue::kWrites) + 1;

  void declare_link(const Link& link, const MeshMap& map, const SignalFilter& filter);
  void declare_queues(const LinkEnd& end, const MeshMap& map, const SignalFilter& filter);

  const Clocks& clocks_;
  SignalSchedule& schedule_;
  bool payloads_;
  std::vector<Wires> links_;
  std::vector<SignalId> queues_;   ///< By node, then by queue.
  std::array<Channel, 2> dram_{};  ///< Reads, then writes.
  std::array<SignalId, 4> counters_{};
  std::array<int, 4> last_counters_{};
  SignalId starved_;
  SignalId mover_busy_;
  SignalId mover_mode_;
  struct Interlink {
    SignalId valid = SignalId::kNone;
    SignalId kind = SignalId::kNone;
    SignalId to = SignalId::kNone;
  };
  std::array<Interlink, 2> interlink_{};  ///< Down, then up.
};

}  // namespace ktsim
