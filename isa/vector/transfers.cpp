// Builds a vector core's requests and bursts, and follows inbound ones.
#include "isa/vector/transfers.h"

#include "isa/mesh/unit_protocol.h"

namespace ktsim {
namespace {

constexpr std::uint8_t kWriteTag = 1;

/// The base of the descriptor that a VDRAIN to a node names.
struct PeerBase {
  int offset = 0;
  NodeId ack;
  int mesh = 0;
  NodeId final_node;

  static constexpr auto fields() {
    return std::tuple{
        field("offset", &PeerBase::offset, 15, 0),
        field("ack", &PeerBase::ack, 23, 16),
        field("mesh", &PeerBase::mesh, 25, 24),
        field("fin", &PeerBase::final_node, 33, 26),
    };
  }
};

}  // namespace

Flit word_read_flit(const Origin& origin, NodeId memory_port, Address from, int to_word,
                    int words) {
  return {
      {memory_port, origin.node, FlitType::kReadRequest, static_cast<std::uint8_t>(to_word), true},
      encode(ReadRequest{.addr = from, .len = words - 1}),
      origin};
}

Flit word_write_flit(const Origin& origin, NodeId memory_port, Address to, int words) {
  return {{memory_port, origin.node, FlitType::kWriteRequest, kWriteTag},
          encode(WriteRequest{to, words - 1}),
          origin};
}

Flit word_data_flit(const Origin& origin, NodeId memory_port, const Word& word) {
  return {{memory_port, origin.node, FlitType::kWriteData, kWriteTag, true}, word, origin};
}

PeerBurst::PeerBurst(const Origin& origin, const VectorInstruction& drain,
                     const Descriptor& descriptor)
    : origin_(origin) {
  const auto base = decode<PeerBase>({{descriptor.base.value}});
  header_ = burst_header(origin.node, drain.dst, 0, base.final_node, base.mesh);
  burst_ = {drain.buffer, base.offset, static_cast<int>(descriptor.length()) - 1,
            drain.ack ? BurstDescriptor::kAskForAck : 0, base.ack};
}

Flit PeerBurst::data(const Word& word, bool last) const {
  Flit flit{header_, word, origin_};
  flit.header.last = last;
  return flit;
}

VectorReceiver::Effect VectorReceiver::take_burst_flit(const Flit& flit) {
  Effect effect;
  if (words_left_ == 0) {
    burst_ = decode<BurstDescriptor>(flit.payload);
    sender_ = flit.header.src;
    words_left_ = burst_.len + 1;
    effect.fault = dropped_ = !fits_vector_core(burst_);
    return effect;
  }
  effect.ends_acked_burst = --words_left_ == 0 && burst_.asks_for_ack() && !dropped_;
  effect.fault = flit.header.src != sender_;
  dropped_ = dropped_ || effect.fault;
  if (dropped_) return effect;
  effect.l1_word = burst_.offset++;
  if (effect.ends_acked_burst) {
    effect.ack = data_received_flit(self_, burst_.ack_target(sender_), 0, burst_.buffer);
  }
  return effect;
}

}  // namespace ktsim
