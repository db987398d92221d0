// A vector core's L1 as its sequencer sees it, with the writes that are still on their way.
#pragma once

#include <bitset>
#include <cstdint>

#include "isa/unit/bank.h"
#include "isa/vector/transfers.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// The RAM has one write port, and inbound words have the right of way on it.
class VectorL1 {
 public:
  explicit VectorL1(BankPort& bank) : bank_(bank), writes_(1) {}

  /// What the RAM gives in `cycle`: the writes of earlier cycles.
  Word read(int word, Cycle cycle, BankUse use, const Origin& origin);
  /// False if an inbound word claims the write port in this cycle.
  [[nodiscard]] bool may_store(Cycle cycle) const { return cycle != inbound_claim_; }
  void store(int word, const Word& value, Cycle cycle, const Origin& origin);
  /// A word that is taken from the receive queue in `cycle`.
  void receive(int word, const Flit& flit, Cycle cycle);

  /// A request's tag has eight bits, so a table keeps the ninth bit of the L1 word.
  void expect_fill(int word);
  void receive_fill(const Flit& response, Cycle cycle);
  [[nodiscard]] int fills_in_flight() const { return fills_in_flight_; }
  /// The first cycle in which the sequencer sees no VFILL word in flight, if that is known.
  [[nodiscard]] Cycle fills_landed_at() const {
    return fills_in_flight_ != 0 ? kNever : fill_landed_;
  }

  /// Passes the writes of the cycles before `cycle` on to the bank.
  void flush(Cycle cycle);
  /// The `flush` that leaves nothing behind, or `kNever` if nothing is.
  [[nodiscard]] Cycle flushed_at() const { return writes_.empty() ? kNever : last_write_ + 1; }

 private:
  struct Write {
    BankAccess access;
    Word value;
  };

  void queue(const Write& write);

  BankPort& bank_;
  TimedQueue<Write> writes_;
  Cycle last_write_ = kLongAgo;
  Cycle inbound_claim_ = kLongAgo;
  std::bitset<256> upper_half_;
  std::uint16_t fills_in_flight_ = 0;
  Cycle fill_landed_ = kLongAgo;
};

}  // namespace ktsim
