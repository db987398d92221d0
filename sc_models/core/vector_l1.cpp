// Orders the reads and writes of a vector core's L1 by their cycles.
#include "sc_models/core/vector_l1.h"

#include <algorithm>
#include <cstring>

namespace ktsim {
namespace {

/// The register between the receive queue and the core.
constexpr Cycles kInboundRegister = 1;
/// The register in front of the RAM's write port.
constexpr Cycles kWriteRegister = 1;
/// That a write is held is known when the read of its cycle has been told, which for a VDRAIN is a
/// cycle late. The stop passes a register.
constexpr Cycles kHoldToStop = 2;

}  // namespace

VectorL1::Read VectorL1::read(int word, Cycle cycle, BankUse use, const Origin& origin) {
  flush(cycle);
  reader_ = origin;
  const Fetched fetched = bank_.read(BankAccess::one(cycle, word, use, origin));
  Read read{{}, fetched.delay};
  std::memcpy(read.value.bytes().data(), fetched.bank + static_cast<std::size_t>(word) * kWordBytes,
              kWordBytes);
  return read;
}

bool VectorL1::may_store(const WordMoves& moves, Cycle cycle) const {
  if (cycle != inbound_claim_) return true;
  const BankShape& shape = bank_.shape();
  return shape.ram_of(WordMoves(moves).take(true).l1) != shape.ram_of(inbound_.first_entry);
}

void VectorL1::store(int word, const Word& value, Cycle due, Cycle cycle, const Origin& origin) {
  if (cycle > due && inbound_claim_ >= due) {
    context_.emit(RamConflict{due + kWriteRegister, bank_.id(0), word, bank_.shape().ram_of(word),
                              cycle - due, true});
    report_wait(due, cycle - due, inbound_.origin, origin);
  }
  queue({BankAccess::one(cycle + kWriteRegister, word, BankUse::kStore, origin), value});
}

void VectorL1::receive(int word, const Flit& flit, Cycle cycle) {
  inbound_claim_ = cycle + kInboundRegister;
  inbound_ = BankAccess::of(inbound_claim_ + kWriteRegister, word, flit);
  queue({inbound_, flit.payload});
}

void VectorL1::queue(Write write) {
  if (write.access.from <= held_through_) {
    write.access.until = write.access.from = held_through_ = held_through_ + 1;
    if (write.access.use == BankUse::kStore) stores_landed_ = held_through_ + 1;
  }
  writes_.push_back(write);
}

void VectorL1::expect_fill(int word, int words) {
  const auto index = static_cast<std::size_t>(word);
  upper_half_[index % upper_half_.size()] = index >= upper_half_.size();
  fills_in_flight_ = static_cast<std::uint16_t>(fills_in_flight_ + words);
}

void VectorL1::receive_fill(const Flit& response, Cycle cycle) {
  const std::uint8_t tag = response.header.txn;
  const int word = tag + (upper_half_[tag] ? kVectorL1Words / 2 : 0) + words_come_[tag];
  const bool goes_on = context_.machine().vector_burst_words != 1 && !response.header.last;
  words_come_[tag] = goes_on ? static_cast<std::uint8_t>(words_come_[tag] + 1) : 0;
  receive(word % kVectorL1Words, response, cycle);
  --fills_in_flight_;
  fill_landed_ = writes_.back().access.from;
}

void VectorL1::write_first() {
  const BankAccess access = writes_.front().access;
  const auto [delay, held] = bank_.offer(access, writes_.front().value.bytes());
  if (!held) writes_.pop_front();
  if (delay == 0) return;
  report_wait(access.from, delay, reader_, access.origin);
  takes_writes_from_ = std::max(takes_writes_from_, access.from + kHoldToStop) + delay;
  if (fill_landed_ >= access.from) fill_landed_ = fill_landed_ + delay;
  if (!held) return;
  for (Write& write : writes_) {
    write.access.until = write.access.from = held_through_ = write.access.from + delay;
    if (write.access.use == BankUse::kStore) stores_landed_ = held_through_ + 1;
  }
}

void VectorL1::report_wait(Cycle from, Cycles cycles, const Origin& user,
                           const Origin& waiter) const {
  context_.emit(
      Collision{Collision::Kind::kHeldWrite, from, bank_.id(0).node, user, waiter, 0, -cycles});
}

}  // namespace ktsim
