// Picks the next flit of a vector core.
#include "sc_models/core/vector_sender.h"

#include <utility>

#include "isa/vector/transfers.h"

namespace ktsim {
namespace {

/// `ready` is a register, and so is the `valid` that it clears.
constexpr Cycles kHandshakeCycles = 2;

std::optional<Flit> take(std::optional<Flit>& flit) { return std::exchange(flit, std::nullopt); }

}  // namespace

void VectorSender::set_route(const VectorInstruction& transfer, const Origin& origin, Cycle from) {
  route_.set({transfer, origin}, from);
}

void VectorSender::read(const Flit& request) {
  read_ = request;
  agenda_.again();
}

void VectorSender::write(Address address, const Word& word, int opens) {
  write_ = {address, word, route_.after, opens};
  agenda_.again();
}

std::optional<Flit> VectorSender::step(Cycle cycle, bool may_send) {
  if (outbound_ && !may_send) return std::nullopt;
  std::optional<Flit> leaving = std::exchange(outbound_, choose(cycle));
  if (outbound_) agenda_.again();
  return leaving;
}

std::optional<Flit> VectorSender::choose(Cycle cycle) {
  if (write_data_) return take(write_data_);
  if (ack_) return take(ack_);
  if (read_) {
    read_free_at_ = cycle + kHandshakeCycles;
    return take(read_);
  }
  if (write_) return next_write_flit(*write_, cycle);
  return std::nullopt;
}

Flit VectorSender::next_write_flit(Write write, Cycle cycle) {
  const Route& route = route_.at(cycle);
  const Origin& origin = write.intended.origin;
  const auto note_if_misled = [&](bool arrives_as_meant) {
    if (route.origin == origin || arrives_as_meant) return;
    context_.emit(
        Collision{Collision::Kind::kEmitTarget, cycle, origin.node, origin, route.origin, 0, -1});
  };
  const auto release = [&] {
    write_.reset();
    write_free_at_ = cycle + kHandshakeCycles;
  };

  if (write.opens == 0) {
    release();
    return word_data_flit(origin, memory_port_, write.word);
  }
  if (!route.to_node()) {
    note_if_misled(!write.intended.to_node());
    release();
    write_data_ = word_data_flit(origin, memory_port_, write.word);
    return word_write_flit(origin, memory_port_, write.address, write.opens);
  }
  const Descriptor& extent = extent_.at(cycle);
  const PeerBurst burst(origin, route.transfer, extent);
  if (!burst_sent_) {
    note_if_misled(false);
    burst_sent_ = 0;
    return burst.descriptor();
  }
  const bool last = (*burst_sent_)++ == extent.length() - 1;
  note_if_misled(last && write.intended.transfer.dst == route.transfer.dst);
  if (last) burst_sent_.reset();
  release();
  return burst.data(write.word, last);
}

}  // namespace ktsim
