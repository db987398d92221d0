// Assembles entries and accumulators from inbound words.
#include "isa/cluster/receiver.h"

#include "isa/mesh/unit_protocol.h"

namespace ktsim {
namespace {

constexpr int kWordsAnEntry = kEntryWords;
/// A burst's offset counts through both banks of a side, as the instruction fields number them.
constexpr int kEntriesABank = 256;

}  // namespace

L1Place burst_place(const Machine& machine, int buffer, int offset) {
  const int entry = offset / kWordsAnEntry;
  return L1Place::of(machine, buffer == kBufferA ? Side::kA : Side::kB, entry / kEntriesABank,
                     entry);
}

bool fits_cluster(const BurstDescriptor& burst, const Machine& machine) {
  const int last = burst.offset + burst.len;
  switch (burst.buffer) {
    case kBufferA:
    case kBufferB: return last < 2 * kEntriesABank * kWordsAnEntry;
    case kBufferTile: return last < 2 * machine.tile_capacity && burst.offset % 2 == 0;
    default: return false;
  }
}

void ClusterReceiver::assume_assembled(const Entry& entry, Side side) {
  for (std::size_t index = 0; const Word& word : pack_entry(entry, side))
    assembler_.put(index++, word, side);
}

ClusterReceiver::Effect ClusterReceiver::take_burst_flit(const Flit& flit) {
  Effect effect;
  if (words_left_ == 0) {
    open(flit);
    return effect;
  }
  if (const auto part = burst_part()) {
    effect.entry = assemble(*part, flit.payload);
  } else if (!refused_) {
    accumulators_[static_cast<std::size_t>(burst_.offset % 2)] = flit.payload;
    if (burst_.offset % 2 == 1) effect.sub_tile = burst_.offset / 2;
  }
  ++burst_.offset;
  if (--words_left_ == 0 && burst_.asks_for_ack()) {
    effect.ack =
        data_received_flit(self_, burst_.ack_target(opener_.src), opener_.txn, burst_.buffer);
  }
  return effect;
}

void ClusterReceiver::open(const Flit& flit) {
  burst_ = decode<BurstDescriptor>(flit.payload);
  opener_ = flit.header;
  words_left_ = burst_.len + 1;
  refused_ = !fits_cluster(burst_, machine_);
  fault_ = fault_ || refused_;
}

std::optional<L1Place> ClusterReceiver::Part::completes() const {
  return word + 1 == kWordsAnEntry ? std::optional(place) : std::nullopt;
}

std::optional<ClusterReceiver::Part> ClusterReceiver::burst_part() const {
  if (words_left_ == 0 || refused_ || burst_.buffer == kBufferTile) return std::nullopt;
  return Part{burst_place(machine_, burst_.buffer, burst_.offset), burst_.offset % kWordsAnEntry};
}

std::optional<L1Place> ClusterReceiver::assemble(Part part, const Word& word) {
  assembler_.put(static_cast<std::size_t>(part.word), word, part.place.side);
  return part.completes();
}

}  // namespace ktsim
