// Arbitrates for the links, keeps their credit, and takes inbound packets in order.
#include "sc_models/core/interlink_timing.h"

#include <algorithm>

namespace ktsim {
namespace {

constexpr int kReceiveFifoBeats = 64;
constexpr int kCreditBatch = 8;
constexpr std::size_t kLandingWrites = 8;
/// A header passes the arbiter's register and then the link's.
constexpr Cycles kHeaderToLink = 2;
/// From a link's grant to its first beat on the wires: the data state, and the output register.
constexpr Cycles kGrantToWires = 2;
/// A link samples its wires into a register.
constexpr Cycles kInputRegister = 1;

/// Moves the credits that are due into `total`.
template <class Credits>
void collect(Credits& credits, int& total, Cycle cycle, Agenda& agenda) {
  for (; !credits.empty() && credits.front().cycle <= cycle; credits.pop_front())
    total += credits.front().beats;
  if (!credits.empty()) agenda.at(credits.front().cycle);
}

}  // namespace

InterlinkTiming::InterlinkTiming(const Context& context, DramPort& dram, Agenda& agenda,
                                 InterlinkWires& wires)
    : context_(context),
      state_(context),
      dram_(dram),
      agenda_(agenda),
      wires_(wires),
      requester_(dram.attach(*this, nullptr)) {
  for (Port& each : ports_) {
    for (Channel& channel : each.channels) channel.credit = kReceiveFifoBeats;
  }
}

void InterlinkTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  state_.write(offset, value);
  if (offset == kInterlinkRing) offered_at_[kDoorbell] = cycle + 1;
  agenda_.at(cycle + 1);
}

void InterlinkTiming::receive(LinkSide side, const Packet& packet, Cycle cycle) {
  const Cycle ready = cycle + kInputRegister + context_.machine().fifo_latency;
  port(side).channels[packet.to != context_.mesh() ? 1 : 0].received.push_back({packet, ready});
  agenda_.at(ready);
}

void InterlinkTiming::receive_credit(LinkSide side, bool passing, int beats, Cycle cycle) {
  const Cycle counted = cycle + kInputRegister + 1;
  port(side).channels[passing ? 1 : 0].returned.push_back({counted, beats});
  agenda_.at(counted);
}

bool InterlinkTiming::take_flit(const Flit& flit, Cycle cycle) {
  if (state_.enabled()) {
    agenda_.at(source_free_at_[kFlits]);
    if (cycle < source_free_at_[kFlits] || !state_.accepts(flit)) return false;
  }
  if (auto packet = state_.encapsulate(flit)) {
    offered_[kFlits] = std::move(packet);
    offered_at_[kFlits] = cycle + 1;
    source_free_at_[kFlits] = kNever;
  }
  agenda_.again();
  return true;
}

bool InterlinkTiming::take_word(Address to, const Word& word, Cycle cycle) {
  agenda_.at(source_free_at_[kWrite]);
  if (cycle < source_free_at_[kWrite]) return false;
  offered_[kWrite] = state_.write_packet(to, word);
  offered_at_[kWrite] = cycle + 1;
  source_free_at_[kWrite] = kNever;
  agenda_.again();
  return true;
}

void InterlinkTiming::step(Cycle cycle) {
  pick_outbound(cycle);
  take_inbound(cycle);
  for (const LinkSide side : kLinkSides) transmit(side, cycle);
}

void InterlinkTiming::pick_outbound(Cycle cycle) {
  if (outbound_ || !state_.enabled()) return;
  for (int tried = 0; tried < kSources; ++tried) {
    const auto source = static_cast<Source>((last_source_ + tried) % kSources);
    if (source == kDoorbell ? !state_.wants_to_ring() : !offered_[source]) continue;
    if (const Cycle seen = std::max(offered_at_[source], arbiter_free_at_); cycle < seen) {
      agenda_.at(seen);
      continue;
    }
    Packet packet = source == kDoorbell ? state_.take_doorbell()
                                        : *std::exchange(offered_[source], std::nullopt);
    last_source_ = source;
    // The mover's word is let go with its header. A packet of flits holds its FIFO to the end.
    if (source == kWrite) source_free_at_[source] = cycle + kHeaderToLink;
    if (const auto side = state_.route(packet)) {
      outbound_side_ = *side;
      outbound_ = {std::move(packet), cycle + kHeaderToLink};
    } else {
      source_free_at_[source] = arbiter_free_at_ = cycle + kHeaderToLink + packet.beats();
    }
    agenda_.again();
    return;
  }
}

void InterlinkTiming::transmit(LinkSide side, Cycle cycle) {
  Port& link = port(side);
  for (Channel& channel : link.channels) {
    collect(channel.freed, channel.owed, cycle, agenda_);
    collect(channel.returned, channel.credit, cycle, agenda_);
  }
  Channel& passing = port(opposite(side)).channels[1];
  const bool has_own = outbound_ && outbound_side_ == side;
  const bool has_passing = !passing.received.empty();
  if (has_own) agenda_.at(outbound_->ready);
  if (has_passing) agenda_.at(passing.received.front().ready);
  agenda_.at(link.free_at);
  if (cycle < link.free_at) return;

  for (Channel& channel : link.channels) {
    if (channel.owed < (has_own || has_passing ? kCreditBatch : 1)) continue;
    wires_.return_credit(side, &channel != link.channels.data(), std::exchange(channel.owed, 0),
                         cycle + kGrantToWires + context_.machine().interlink_latency);
    link.free_at = cycle + kGrantToWires;
    agenda_.at(link.free_at);
    return;
  }
  // The two take turns.
  for (const bool forwards : {!link.forwarded_last, link.forwarded_last}) {
    if (!(forwards ? has_passing : has_own) ||
        !launch(side, forwards ? passing.received.front() : *outbound_, cycle)) {
      continue;
    }
    link.forwarded_last = forwards;
    if (forwards) {
      const Packet& packet = passing.received.front().packet;
      state_.count_received(opposite(side), packet);
      passing.freed.push_back({link.free_at, packet.beats()});
      passing.received.pop_front();
    } else {
      arbiter_free_at_ = link.free_at;
      if (last_source_ == kFlits) source_free_at_[kFlits] = link.free_at;
      outbound_.reset();
    }
    agenda_.at(link.free_at);
    return;
  }
}

bool InterlinkTiming::launch(LinkSide side, const Waiting& waiting, Cycle cycle) {
  const Packet& packet = waiting.packet;
  int& credit = port(side).channels[packet.to != neighbour(context_, side) ? 1 : 0].credit;
  if (cycle < waiting.ready || credit < packet.beats()) return false;
  credit -= packet.beats();
  state_.count_sent(side, packet);
  wires_.send(side, packet, cycle + kGrantToWires + context_.machine().interlink_latency);
  port(side).free_at = cycle + packet.beats() + 1;
  return true;
}

void InterlinkTiming::take_inbound(Cycle cycle) {
  for (; !landed_at_.empty() && landed_at_.front() < cycle; landed_at_.pop_front())
    landing_.pop_front();
  if (!landed_at_.empty()) agenda_.at(landed_at_.front() + 1);
  agenda_.at(inbound_at_);
  if (cycle < inbound_at_) return;

  if (!inbound_) {
    for (const LinkSide side : {opposite(inbound_side_), inbound_side_}) {
      std::deque<Waiting>& received = port(side).channels[0].received;
      if (received.empty()) continue;
      agenda_.at(received.front().ready);
      if (cycle < received.front().ready) continue;
      inbound_ = std::move(received.front().packet);
      received.pop_front();
      state_.count_received(side, *inbound_);
      inbound_side_ = side;
      beats_taken_ = 0;
      inbound_at_ = cycle + 1;
      agenda_.again();
      break;
    }
  } else if (inbound_->kind == Packet::Kind::kWrite) {
    agenda_.at(dram_.write_sent_at(requester_));
    if (cycle < dram_.write_sent_at(requester_) || landing_.size() == kLandingWrites) return;
    dram_.request_write(requester_, {}, inbound_->address,
                        landing_.emplace_back(inbound_->word).bytes(), cycle + 1);
    consume_beat(cycle);
  } else if (inbound_->kind == Packet::Kind::kDoorbell && landing_.empty()) {
    state_.count_doorbell(*inbound_);
    ++changes_;
    consume_beat(cycle);
  }
}

const Flit* InterlinkTiming::inbound_flit(Cycle cycle) const {
  const bool has_flit = inbound_ && inbound_->kind == Packet::Kind::kFlits && inbound_at_ <= cycle;
  return has_flit ? &inbound_->flits[beats_taken_] : nullptr;
}

void InterlinkTiming::consume_beat(Cycle cycle) {
  port(inbound_side_).channels[0].freed.push_back({cycle + 1, 1});
  if (++beats_taken_ == static_cast<std::size_t>(inbound_->beats())) inbound_.reset();
  inbound_at_ = cycle + 1;
  agenda_.again();
}

void InterlinkTiming::write_done(Cycle cycle) {
  landed_at_.push_back(cycle);
  agenda_.at(cycle + 1);
}

}  // namespace ktsim
