// When packets leave a mesh, cross its switch, and take effect in it.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "isa/agent/interlink.h"
#include "sc_models/core/dram_port.h"

namespace ktsim {

/// The wires to the neighbours. They never push back, since a packet is sent only under credit.
/// `cycle` is that of the first beat at the far end.
class InterlinkWires {
 public:
  virtual ~InterlinkWires() = default;

  virtual void send(LinkSide side, const Packet& packet, Cycle cycle) = 0;
  /// Gives back room for beats that end in the receiver's mesh, or for those that pass through it.
  virtual void return_credit(LinkSide side, bool passing, int beats, Cycle cycle) = 0;
};

/// Once a packet has its link, its beats follow a cycle apart, so it is timed as a whole.
class InterlinkTiming final : private DramPort::Client {
 public:
  InterlinkTiming(const Context& context, DramPort& dram, Agenda& agenda, InterlinkWires& wires);

  [[nodiscard]] Interlink& state() { return state_; }
  /// A register write that acts in `cycle`.
  void write(Register offset, std::uint64_t value, Cycle cycle);
  /// Goes up whenever a doorbell is counted.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  /// The counterparts of `InterlinkWires`.
  void receive(LinkSide side, const Packet& packet, Cycle cycle);
  void receive_credit(LinkSide side, bool passing, int beats, Cycle cycle);

  /// These two are false if the flit or the mover's word has to wait.
  bool take_flit(const Flit& flit, Cycle cycle);
  bool take_word(Address to, const Word& word, Cycle cycle);
  /// The flit from another mesh that can go into this one now, until `flit_injected`.
  [[nodiscard]] const Flit* inbound_flit(Cycle cycle) const;
  void flit_injected(Cycle cycle) { consume_beat(cycle); }

  void step(Cycle cycle);

 private:
  struct Waiting {
    Packet packet;
    Cycle ready;
  };
  /// What the outbound arbiter picks from, in its order.
  enum Source : std::uint8_t { kWrite, kFlits, kDoorbell, kSources };
  struct Credit {
    Cycle cycle;
    int beats = 0;
  };
  /// Beats that end at the far end of a link and beats that go on have a FIFO each, and so credit.
  struct Channel {
    std::deque<Waiting> received;
    std::deque<Credit> freed;
    int owed = 0;
    std::deque<Credit> returned;
    int credit = 0;
  };
  struct Port {
    std::array<Channel, 2> channels;  ///< By whether they pass through.
    Cycle free_at = kLongAgo;
    bool forwarded_last = false;
  };

  void word_arrived() override {}
  void write_done(Cycle cycle) override;

  void pick_outbound(Cycle cycle);
  void transmit(LinkSide side, Cycle cycle);
  /// Starts the packet across the link if it has the credit.
  bool launch(LinkSide side, const Waiting& waiting, Cycle cycle);
  void take_inbound(Cycle cycle);
  void consume_beat(Cycle cycle);
  Port& port(LinkSide side) { return ports_[index_of(side)]; }

  const Context& context_;
  Interlink state_;
  DramPort& dram_;
  Agenda& agenda_;
  InterlinkWires& wires_;
  std::size_t requester_;
  std::array<Port, kLinkSides.size()> ports_;
  std::uint64_t changes_ = 0;

  // Outbound.
  std::array<std::optional<Packet>, kSources> offered_;
  std::array<Cycle, kSources> offered_at_{};
  std::array<Cycle, kSources> source_free_at_{};
  std::optional<Waiting> outbound_;
  LinkSide outbound_side_{};
  Source last_source_ = kWrite;
  Cycle arbiter_free_at_ = kLongAgo;

  // Inbound.
  std::optional<Packet> inbound_;
  LinkSide inbound_side_{};
  std::size_t beats_taken_ = 0;
  Cycle inbound_at_ = kLongAgo;
  std::deque<Word> landing_;  ///< Until DRAM's response.
  std::deque<Cycle> landed_at_;
};

}  // namespace ktsim
