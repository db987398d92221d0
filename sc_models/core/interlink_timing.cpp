// Arbitrates for the links, and takes inbound packets in order.
#include "sc_models/core/interlink_timing.h"

#include <algorithm>
#include <utility>

namespace ktsim {
namespace {

constexpr int kLandingWrites = 8;

}  // namespace

InterlinkTiming::InterlinkTiming(const Context& context, DramPort& dram, Agenda& agenda,
                                 InterlinkWires& wires)
    : context_(context),
      state_(context),
      dram_(dram),
      agenda_(agenda),
      requester_(dram.attach(*this, nullptr)),
      links_{LinkEndTiming(context, LinkSide::kDown, agenda, wires),
             LinkEndTiming(context, LinkSide::kUp, agenda, wires)} {}

void InterlinkTiming::write(Register offset, std::uint64_t value, Cycle cycle) {
  publish(cycle - 1);
  // One flag holds a ring from its write to its last beat, so a second within that time is lost.
  if (offset == kInterlinkRing && (state_.wants_to_ring() || cycle < ring_cleared_at_)) {
    context_.emit(Mishap{Mishap::Kind::kRingLost, context_.machine().map.agent(), 0, cycle});
    if (!state_.wants_to_ring()) return;
  }
  state_.write(offset, value);
  if (offset == kInterlinkRing) offered_at_[kDoorbell] = cycle + 1;
  agenda_.at(cycle + 1);
}

void InterlinkTiming::publish(Cycle cycle) {
  if (!rung_ || cycle < rung_->ready) return;
  state_.count_doorbell(rung_->packet);
  rung_.reset();
  has_changed_ = true;
}

bool InterlinkTiming::take_flit(const Flit& flit, Cycle cycle) {
  if (state_.enabled()) {
    agenda_.at(flits_free_at_);
    if (cycle < flits_free_at_ || !state_.accepts(flit)) return false;
  }
  if (auto packet = state_.encapsulate(flit)) {
    offered_[kFlits] = std::move(packet);
    offered_at_[kFlits] = cycle + 1;
    flits_free_at_ = kNever;
  }
  agenda_.again();
  return true;
}

void InterlinkTiming::take_word(Address to, const Word& word, Cycle cycle) {
  offered_[kWrite] = state_.write_packet(to, word);
  offered_at_[kWrite] = cycle + 1;
  word_let_go_at_ = kNever;
  agenda_.again();
}

void InterlinkTiming::step(Cycle cycle) {
  publish(cycle);
  for (const LinkSide side : kLinkSides) {
    const auto launch = link(side).transmit(cycle);
    if (!launch) continue;
    state_.count_sent(side, launch->packet, cycle + 1);
    launch->forwarded ? forwarded_leaves(opposite(side), launch->packet, cycle)
                      : own_leaves(launch->packet.beats(), cycle);
  }
  if (outbound_) agenda_.at(outbound_->ready);
  for (const LinkSide side : kLinkSides) offer_headers(side, cycle);
  drop_headers(cycle);
  pick_outbound(cycle);
  take_inbound(cycle);
}

void InterlinkTiming::pick_outbound(Cycle cycle) {
  if (!state_.enabled()) return;
  for (int tried = 0; tried < kSources; ++tried) {
    const auto source = static_cast<Source>((last_source_ + tried) % kSources);
    if (source == kDoorbell ? !state_.wants_to_ring() : !offered_[source]) continue;
    if (const Cycle seen = std::max(offered_at_[source], arbiter_free_at_); cycle < seen) {
      agenda_.at(seen);
      continue;
    }
    Packet packet = source == kDoorbell ? state_.take_doorbell()
                                        : *std::exchange(offered_[source], std::nullopt);
    if (source == kDoorbell) ring_cleared_at_ = kNever;
    last_source_ = source;
    outbound_side_ = state_.route(packet, cycle);
    outbound_ = {std::move(packet), cycle + 1};
    arbiter_free_at_ = kNever;
    agenda_.again();
    return;
  }
}

const Packet* InterlinkTiming::to_forward(LinkSide from, Cycle cycle) {
  const auto& received = link(from).received(true);
  if (received.empty()) return nullptr;
  const Cycle ready = std::max(received.front().ready, forwards_at_[index_of(from)]);
  agenda_.at(ready);
  return ready <= cycle ? &received.front().packet : nullptr;
}

Packet InterlinkTiming::take_forwarded(LinkSide from) {
  auto& received = link(from).received(true);
  Packet packet = std::move(received.front().packet);
  received.pop_front();
  state_.count_received(from, packet);
  forwards_at_[index_of(from)] = kNever;
  return packet;
}

Packet InterlinkTiming::take_own(Cycle cycle) {
  // The mover's word is let go with its header. A packet of flits holds its FIFO to the end.
  if (last_source_ == kWrite) word_let_go_at_ = cycle;
  agenda_.again();
  return std::exchange(outbound_, std::nullopt).value_or(LinkEndTiming::Waiting{}).packet;
}

void InterlinkTiming::offer_headers(LinkSide side, Cycle cycle) {
  const LinkSide from = opposite(side);
  for (const bool passing : {false, true}) {
    const auto wants = [&](const Packet* packet) {
      return packet != nullptr && state_.passes_through(side, *packet) == passing;
    };
    const bool has_own = outbound_ && outbound_->ready <= cycle && outbound_side_ == side &&
                         wants(&outbound_->packet);
    const bool has_forwarded = state_.expects_link(side) && wants(to_forward(from, cycle));
    for (const bool forwarded : {false, true}) {
      if (!(forwarded ? has_forwarded : has_own) ||
          !link(side).takes(passing, forwarded, has_own && has_forwarded, cycle)) {
        continue;
      }
      Packet packet = forwarded ? take_forwarded(from) : take_own(cycle);
      state_.departs(side, packet, cycle);
      link(side).take(passing, {std::move(packet), forwarded}, cycle);
    }
  }
}

void InterlinkTiming::drop_headers(Cycle cycle) {
  if (outbound_ && outbound_->ready <= cycle && !outbound_side_)
    own_leaves(take_own(cycle).beats(), cycle);
  for (const LinkSide from : kLinkSides) {
    if (state_.expects_link(opposite(from)) || to_forward(from, cycle) == nullptr) continue;
    const Packet packet = take_forwarded(from);
    state_.lose(packet, cycle);
    forwarded_leaves(from, packet, cycle);
  }
}

void InterlinkTiming::own_leaves(int beats, Cycle cycle) {
  arbiter_free_at_ = cycle + beats + 1;
  if (last_source_ == kFlits) flits_free_at_ = arbiter_free_at_;
  if (last_source_ == kDoorbell) ring_cleared_at_ = cycle + beats;
  agenda_.at(arbiter_free_at_);
}

void InterlinkTiming::forwarded_leaves(LinkSide from, const Packet& packet, Cycle cycle) {
  link(from).free_beats(true, packet.beats(), cycle + 1);
  forwards_at_[index_of(from)] = cycle + packet.beats() + 1;
}

void InterlinkTiming::take_inbound(Cycle cycle) {
  for (; !landed_at_.empty() && landed_at_.front() < cycle; landed_at_.pop_front()) --landing_;
  if (!landed_at_.empty()) agenda_.at(landed_at_.front() + 1);
  agenda_.at(inbound_at_);
  if (cycle < inbound_at_) return;

  if (!inbound_) {
    for (const LinkSide side : {opposite(inbound_side_), inbound_side_}) {
      auto& received = link(side).received(false);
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
    if (cycle < dram_.write_sent_at(requester_) || landing_ == kLandingWrites) return;
    word_ = inbound_->word;
    ++landing_;
    dram_.request_write(requester_, Origin::of_mover(inbound_->from), inbound_->address,
                        word_.bytes(), cycle + 1);
    consume_beat(cycle);
  } else if (inbound_->kind == Packet::Kind::kDoorbell && landing_ == 0) {
    rung_ = {*inbound_, cycle + 1};
    consume_beat(cycle);
  }
}

const Flit* InterlinkTiming::inbound_flit(Cycle cycle) const {
  const bool has_flit = inbound_ && inbound_->kind == Packet::Kind::kFlits && inbound_at_ <= cycle;
  return has_flit ? &inbound_->flits[beats_taken_] : nullptr;
}

void InterlinkTiming::consume_beat(Cycle cycle) {
  link(inbound_side_).free_beats(false, 1, cycle);
  if (++beats_taken_ == static_cast<std::size_t>(inbound_->beats())) inbound_.reset();
  inbound_at_ = cycle + 1;
  agenda_.again();
}

void InterlinkTiming::write_done(Cycle cycle) {
  landed_at_.push_back(cycle);
  agenda_.at(cycle + 1);
}

}  // namespace ktsim
