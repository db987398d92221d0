// When packets leave a mesh, cross its switch, and take effect in it.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "sc_models/core/dram_port.h"
#include "sc_models/core/interlink_link.h"

namespace ktsim {

class Archive;

class InterlinkTiming final : private DramPort::Client {
 public:
  InterlinkTiming(const Context& context, DramPort& dram, Agenda& agenda, InterlinkWires& wires);

  [[nodiscard]] Interlink& state() { return state_; }
  [[nodiscard]] LinkEndTiming& link(LinkSide side) { return links_[index_of(side)]; }
  /// A register write that acts in `cycle`.
  void write(Register offset, std::uint64_t value, Cycle cycle);
  /// Brings the registers up to the start of `cycle`.
  void publish(Cycle cycle);
  /// True if a doorbell has been counted since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }

  /// False if the flit has to wait.
  bool take_flit(const Flit& flit, Cycle cycle);
  /// One of the mover's words, once the one before has been let go.
  void take_word(Address to, const Word& word, Cycle cycle);
  /// The cycle in which the switch takes that word's header, if that is known.
  [[nodiscard]] Cycle word_let_go_at() const { return word_let_go_at_; }
  /// The flit from another mesh that can go into this one now, until `flit_injected`.
  [[nodiscard]] const Flit* inbound_flit(Cycle cycle) const;
  void flit_injected(Cycle cycle) { consume_beat(cycle); }

  void step(Cycle cycle);

  void persist(Archive& archive);

 private:
  /// What the outbound arbiter picks from, in its order.
  enum Source : std::uint8_t { kWrite, kFlits, kDoorbell, kSources };

  void word_arrived() override {}
  void write_done(Cycle cycle) override;

  void pick_outbound(Cycle cycle);
  /// Moves headers into the registers of the link on one side.
  void offer_headers(LinkSide side, Cycle cycle);
  /// A packet that no link takes is thrown away at a beat a cycle.
  void drop_headers(Cycle cycle);
  /// The arbiter's packet, or one from the link at `from`, leaves in the cycles after `cycle`.
  void own_leaves(int beats, Cycle cycle);
  void forwarded_leaves(LinkSide from, const Packet& packet, Cycle cycle);
  /// The head of the FIFO of packets that pass through, if the switch can see it.
  [[nodiscard]] const Packet* to_forward(LinkSide from, Cycle cycle);
  Packet take_forwarded(LinkSide from);
  Packet take_own(Cycle cycle);
  void take_inbound(Cycle cycle);
  void consume_beat(Cycle cycle);

  const Context& context_;
  Interlink state_;
  DramPort& dram_;
  Agenda& agenda_;
  std::size_t requester_;
  std::array<LinkEndTiming, kLinkSides.size()> links_;
  std::array<Cycle, kLinkSides.size()> forwards_at_{};  ///< By the side that they come from.
  bool has_changed_ = false;

  // Outbound.
  std::array<std::optional<Packet>, kSources> offered_;
  std::array<Cycle, kSources> offered_at_{};
  Cycle flits_free_at_ = kLongAgo;
  Cycle word_let_go_at_ = kLongAgo;
  std::optional<LinkEndTiming::Waiting> outbound_;
  std::optional<LinkSide> outbound_side_;
  Source last_source_ = kWrite;
  Cycle arbiter_free_at_ = kLongAgo;
  Cycle ring_cleared_at_ = kLongAgo;  ///< A ring that comes before then is lost.

  // Inbound.
  std::optional<Packet> inbound_;
  LinkSide inbound_side_ = LinkSide::kUp;
  std::size_t beats_taken_ = 0;
  Cycle inbound_at_ = kLongAgo;
  Word word_;        ///< Of the last write.
  int landing_ = 0;  ///< Writes that DRAM has yet to answer.
  std::deque<Cycle> landed_at_;
  std::optional<LinkEndTiming::Waiting> rung_;
};

}  // namespace ktsim
