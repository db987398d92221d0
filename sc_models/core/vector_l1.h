// A vector core's L1 as its sequencer sees it, with the writes that are still on their way.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <deque>

#include "isa/unit/bank.h"
#include "isa/vector/transfers.h"

namespace ktsim {

class Archive;

/// Each RAM has one write port, and inbound words have the right of way on it. While the bank holds
/// a write, those behind it stand still, and so does the receive queue.
class VectorL1 {
 public:
  VectorL1(const Context& context, BankPort& bank) : context_(context), bank_(bank) {}

  struct Read {
    Word value;
    Cycles delay = 0;
  };
  /// What the RAM gives in `cycle`: the writes of earlier cycles.
  Read read(int word, Cycle cycle, BankUse use, const Origin& origin);
  /// The first cycle in which a read sees the stores that were held up.
  [[nodiscard]] Cycle stores_landed_at() const { return stores_landed_; }

  /// False if an inbound word claims the write port of the next word's RAM in this cycle.
  [[nodiscard]] bool may_store(const WordMoves& moves, Cycle cycle) const;
  /// It has waited for the port since `due`.
  void store(int word, const Word& value, Cycle due, Cycle cycle, const Origin& origin);

  /// The first cycle in which another write can set out.
  [[nodiscard]] Cycle takes_writes_from() const { return takes_writes_from_; }
  /// A word that is taken from the receive queue in `cycle`.
  void receive(int word, const Flit& flit, Cycle cycle);

  /// A request's tag has eight bits, so a table keeps the ninth bit of its first L1 word.
  void expect_fill(int word, int words);
  void receive_fill(const Flit& response, Cycle cycle);
  [[nodiscard]] int fills_in_flight() const { return fills_in_flight_; }
  /// The first cycle in which the sequencer sees no VFILL word in flight, if that is known.
  [[nodiscard]] Cycle fills_landed_at() const {
    return fills_in_flight_ != 0 ? kNever : fill_landed_;
  }
  /// The same, for a sequencer that reads nothing until then: the bank is given those writes now.
  Cycle await_fills() {
    if (fills_in_flight_ == 0) flush(fill_landed_ + 1);
    return fills_landed_at();
  }

  /// Passes the writes of the cycles before `cycle` on to the bank.
  void flush(Cycle cycle) {
    while (!writes_.empty() && writes_.front().access.from < cycle) write_first();
  }
  /// The `flush` that leaves nothing behind, or `kNever` if nothing is.
  [[nodiscard]] Cycle flushed_at() const {
    return writes_.empty() ? kNever : writes_.back().access.from + 1;
  }

  void persist(Archive& archive);

 private:
  struct Write {
    BankAccess access;
    Word value;
  };

  void queue(Write write);
  void write_first();
  void report_wait(Cycle from, Cycles cycles, const Origin& user, const Origin& waiter) const;

  const Context& context_;
  BankPort& bank_;
  std::deque<Write> writes_;
  BankAccess inbound_{kLongAgo, kLongAgo};  ///< The latest.
  Cycle inbound_claim_ = kLongAgo;
  Origin reader_;
  Cycle takes_writes_from_ = kLongAgo;
  Cycle held_through_ = kLongAgo;  ///< The cycle of the last write that was put off.
  Cycle stores_landed_ = kLongAgo;
  std::bitset<256> upper_half_;
  std::array<std::uint8_t, 256> words_come_{};  ///< Of each tag's burst.
  std::uint16_t fills_in_flight_ = 0;
  Cycle fill_landed_ = kLongAgo;
};

}  // namespace ktsim
