// One end of a link between two meshes: its two headers that wait, its credit and its FIFOs.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "isa/agent/interlink.h"
#include "sc_models/core/jitter.h"
#include "sc_models/core/part.h"

namespace ktsim {

class Archive;

/// The wires to the neighbours. They never push back, since a packet is sent only under credit.
/// `cycle` is that of the first beat at the far end.
class InterlinkWires {
 public:
  virtual ~InterlinkWires() = default;

  virtual void send(LinkSide side, const Packet& packet, Cycle cycle) = 0;
  /// Gives back room for beats that end in the receiver's mesh, or for those that pass through it.
  virtual void return_credit(LinkSide side, bool passing, int beats, Cycle cycle) = 0;
};

/// Beats that end at the far end of a link and beats that go on have a FIFO each, and so credit.
/// Once a packet has the wires its beats follow a cycle apart, so it is timed as a whole.
class LinkEndTiming {
 public:
  struct Waiting {
    Packet packet;
    Cycle ready;
  };
  /// A packet that has got the wires. Its beats leave their source in the cycles after this one.
  struct Launch {
    Packet packet;
    bool forwarded = false;
  };

  LinkEndTiming(const Context& context, LinkSide side, Agenda& agenda, InterlinkWires& wires);

  void receive(const Packet& packet, Cycle cycle);
  void receive_credit(bool passing, int beats, Cycle cycle);
  [[nodiscard]] std::deque<Waiting>& received(bool passing) { return channel(passing).received; }
  /// Beats leave the FIFO, one in each cycle from `first` on.
  void free_beats(bool passing, int beats, Cycle first);

  /// Whether a channel's header register takes a header in this cycle. The mesh's own packets and
  /// forwarded ones take turns, if `contested` says that the other has one too.
  [[nodiscard]] bool takes(bool passing, bool forwarded, bool contested, Cycle cycle);
  void take(bool passing, Launch launch, Cycle cycle);

  /// Call it before any `take` of the cycle.
  std::optional<Launch> transmit(Cycle cycle);

  void persist(Archive& archive);

 private:
  struct Credit {
    Cycle cycle;
    int beats = 0;
  };
  struct Channel {
    std::deque<Waiting> received;
    std::deque<Credit> freed;
    int owed = 0;
    std::deque<Credit> returned;
    int credit = Packet::kFifoBeats;
    std::optional<Launch> header;
    Cycle free_at = kLongAgo;  ///< Of the multiplexer, which a packet holds to its last beat.
    bool prefers_forwarded = false;
  };

  Channel& channel(bool passing) { return channels_[passing ? 1 : 0]; }
  void collect(std::deque<Credit>& credits, int& total, Cycle cycle);
  /// When the far end gets what is granted in `cycle`.
  Cycle arrival(Cycle cycle, int beats);

  const Context& context_;
  LinkSide side_;
  Agenda& agenda_;
  InterlinkWires& wires_;
  Jitter jitter_;
  std::array<Channel, 2> channels_;
  Cycle idle_at_ = kLongAgo;
  Cycle wires_free_at_ = kLongAgo;
};

}  // namespace ktsim
