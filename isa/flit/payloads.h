// The payloads of the flits that are not instructions.
#pragma once

#include <cstdint>

#include "isa/base/fields.h"
#include "isa/flit/address.h"

namespace ktsim {

/// Up to three nodes that share a fetch, a `{y, x}` byte each, the first lowest.
constexpr NodeId peer_at(std::uint32_t peers, int index) {
  return NodeId::unpack(peers >> (8 * index));
}

struct ReadRequest {
  Address addr;
  int len = 0;  ///< Words less one, for a plain read.
  bool quantise = false;
  bool b_layout = false;
  bool stream = false;
  int count = 0;  ///< Entries of a stream.
  std::uint32_t peers = 0;
  int npeer = 0;
  int entry_words = 0;

  static constexpr auto fields() {
    using R = ReadRequest;
    return std::tuple{
        field("addr", &R::addr, 255, 216),
        field("len", &R::len, 215, 208),
        field("stream", &R::stream, 206),
        field("b_layout", &R::b_layout, 205),
        field("quantise", &R::quantise, 204),
        field("count", &R::count, 199, 192),
        field("peers", &R::peers, 191, 168).as(Notation::kHex),
        field("npeer", &R::npeer, 167, 166),
        field("entry_words", &R::entry_words, 165, 158),
    };
  }
};

/// The most words that one write, or one burst of a cluster's drain, carries.
inline constexpr int kBurstWords = 8;

struct WriteRequest {
  Address addr;
  int len = 0;  ///< Words less one.

  static constexpr auto fields() {
    return std::tuple{
        field("addr", &WriteRequest::addr, 255, 216),
        field("len", &WriteRequest::len, 215, 208),
    };
  }
};

enum class SignalCode : std::uint8_t { kDone = 0, kBatchDone = 1, kDataReceived = 3, kFault = 4 };

struct Signal {
  SignalCode code{};
  std::uint32_t argument = 0;

  static constexpr auto fields() {
    return std::tuple{
        field("code", &Signal::code, 255, 248),
        field("argument", &Signal::argument, 247, 216),
    };
  }
};

/// What a unit hands its port when an instruction retires.
struct Result {
  std::uint32_t value = 0;
  bool fault = false;
};

/// A question to a unit's port, or its reply.
struct Control {
  static constexpr int kWrite = 1;  ///< Only an L2 adapter has registers that can be written.
  static constexpr int kReply = 2;

  int op = 0;
  int index = 0;
  std::uint64_t value = 0;

  static constexpr auto fields() {
    return std::tuple{
        field("op", &Control::op, 255, 248),
        field("index", &Control::index, 247, 240),
        field("value", &Control::value, 239, 176).as(Notation::kHex),
    };
  }
};

/// The first flit of a `CU_DATA` burst.
struct BurstDescriptor {
  static constexpr int kAskForAck = 1;

  int buffer = 0;
  int offset = 0;  ///< In words.
  int len = 0;     ///< Data flits less one.
  int flags = 0;
  NodeId ack;  ///< (0,0) means the sender.

  [[nodiscard]] constexpr bool asks_for_ack() const { return (flags & kAskForAck) != 0; }
  [[nodiscard]] constexpr NodeId ack_target(NodeId sender) const {
    return ack == NodeId{} ? sender : ack;
  }

  static constexpr auto fields() {
    using B = BurstDescriptor;
    return std::tuple{
        field("buffer", &B::buffer, 255, 248), field("offset", &B::offset, 247, 232),
        field("len", &B::len, 231, 224),       field("flags", &B::flags, 223, 216),
        field("ack", &B::ack, 215, 208),
    };
  }
};

}  // namespace ktsim
