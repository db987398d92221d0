// Orders the reads and writes of a vector core's L1 by their cycles.
#include "sc_models/core/vector_l1.h"

#include <cstring>

namespace ktsim {
namespace {

/// The register between the receive queue and the core.
constexpr Cycles kInboundRegister = 1;
/// The register in front of the RAM's write port.
constexpr Cycles kWriteRegister = 1;

}  // namespace

Word VectorL1::read(int word, Cycle cycle, BankUse use, const Origin& origin) {
  flush(cycle);
  Word value;
  const std::byte* words = bank_.read(BankAccess::one(cycle, word, use, origin));
  std::memcpy(value.bytes().data(), words + static_cast<std::size_t>(word) * kWordBytes,
              kWordBytes);
  return value;
}

void VectorL1::store(int word, const Word& value, Cycle cycle, const Origin& origin) {
  queue({BankAccess::one(cycle + kWriteRegister, word, BankUse::kStore, origin), value});
}

void VectorL1::receive(int word, const Flit& flit, Cycle cycle) {
  inbound_claim_ = cycle + kInboundRegister;
  queue({BankAccess::of(inbound_claim_ + kWriteRegister, word, flit), flit.payload});
}

void VectorL1::queue(const Write& write) {
  last_write_ = write.access.from;
  writes_.push(write, last_write_);
}

void VectorL1::expect_fill(int word) {
  const auto index = static_cast<std::size_t>(word);
  upper_half_[index % upper_half_.size()] = index >= upper_half_.size();
  ++fills_in_flight_;
}

void VectorL1::receive_fill(const Flit& response, Cycle cycle) {
  const std::uint8_t tag = response.header.txn;
  receive(tag + (upper_half_[tag] ? kVectorL1Words / 2 : 0), response, cycle);
  --fills_in_flight_;
  fill_landed_ = inbound_claim_ + 1;
}

void VectorL1::flush(Cycle cycle) {
  while (writes_.ready(cycle)) {
    const Write& write = writes_.front();
    bank_.write(write.access, write.value.bytes());
    writes_.pop(write.access.from);
  }
}

}  // namespace ktsim
