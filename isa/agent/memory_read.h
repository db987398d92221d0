// What a memory port makes of a read request: which bytes it fetches, and the flits it answers
// with.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/machine/context.h"
#include "isa/numerics/entry_words.h"

namespace ktsim {

/// An entry read is a run of DRAM bursts, one an entry. A plain read is one burst.
class MemoryRead {
 public:
  MemoryRead() = default;
  MemoryRead(const Flit& request, NodeId port);

  [[nodiscard]] NodeId requester() const { return asked_.src; }
  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] bool is_plain() const { return !request_.stream && !request_.quantise; }
  [[nodiscard]] bool quantises() const { return request_.quantise; }

  [[nodiscard]] int bursts() const;
  [[nodiscard]] int burst_words() const;
  [[nodiscard]] Address burst_address(int burst) const;

  /// The words that each receiver gets of an entry.
  [[nodiscard]] int entry_words() const;
  /// The requester, and then each peer.
  [[nodiscard]] int receivers() const { return 1 + request_.npeer; }
  /// The words to send for the bytes of burst number `index`.
  [[nodiscard]] std::array<Word, kEntryWords> make_entry(const Context& context, int index,
                                                         std::span<const std::byte> burst) const;

  [[nodiscard]] Flit entry_flit(int entry, int receiver, int word, const Word& payload) const;
  [[nodiscard]] Flit plain_flit(int word, const Word& payload) const;

 private:
  Header asked_;
  ReadRequest request_;
  NodeId port_;
  Origin origin_;
};

/// The flit with which a port says that a write is in DRAM.
constexpr Flit write_ack_flit(const Header& request, NodeId port) {
  return {{request.src, port, FlitType::kWriteAck, request.txn, true}, {}};
}

}  // namespace ktsim
