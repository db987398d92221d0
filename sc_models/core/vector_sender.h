// The registers between a vector core's sequencer and its port.
#pragma once

#include <array>
#include <optional>

#include "isa/mesh/flit.h"
#include "sc_models/core/part.h"

namespace ktsim {

/// The sequencer hands over one word's request at a time. A handshake with registers on both sides
/// frees it two cycles after it is taken, which is why a transfer moves a word every three.
class VectorSender {
 public:
  /// Reads go before writes.
  enum Channel : std::uint8_t { kReads, kWrites };

  explicit VectorSender(Agenda& agenda) : agenda_(agenda) {}

  /// The first cycle in which the channel takes a new request. `kNever` while it holds one.
  [[nodiscard]] Cycle free_at(Channel channel) const { return requests_[channel].free_at; }

  [[nodiscard]] bool idle() const {
    return !outbound_ && !requests_[kReads].flit && !requests_[kWrites].flit;
  }

  /// A request of one flit. An `opener` goes before it and holds the request meanwhile; a
  /// `follower` goes straight after it, from a register of its own.
  void request(Channel channel, const Flit& flit, const std::optional<Flit>& opener = {},
               const std::optional<Flit>& follower = {});
  void acknowledge(const Flit& ack) { ack_ = ack; }
  [[nodiscard]] bool owes_ack() const { return ack_.has_value(); }

  /// One cycle, before anything is handed over in it. Returns the flit that goes to the port.
  std::optional<Flit> step(Cycle cycle, bool may_send);

 private:
  struct Request {
    std::optional<Flit> opener;
    std::optional<Flit> flit;
    std::optional<Flit> follower;
    Cycle free_at = kLongAgo;
  };

  std::optional<Flit> choose(Cycle cycle);

  Agenda& agenda_;
  std::array<Request, 2> requests_;
  std::optional<Flit> ack_;
  std::optional<Flit> follower_;
  std::optional<Flit> outbound_;
};

}  // namespace ktsim
