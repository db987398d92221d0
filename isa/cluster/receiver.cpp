// Assembles entries and accumulators from inbound words.
#include "isa/cluster/receiver.h"

namespace ktsim {
namespace {

constexpr int kWordsAnEntry = kEntryWords;
/// A burst's offset counts through both banks of a side, as the instruction fields number them.
constexpr int kEntriesABank = 256;

bool fits(const BurstDescriptor& burst, const Machine& machine) {
  const int last = burst.offset + burst.len;
  switch (burst.buffer) {
    case kBufferA:
    case kBufferB: return last < 2 * kEntriesABank * kWordsAnEntry;
    case kBufferTile: return last < 2 * machine.tile_capacity && burst.offset % 2 == 0;
    default: return false;
  }
}

}  // namespace

std::optional<L1Place> ClusterReceiver::take_response(const Flit& flit,
                                                      const ClusterInstruction& fill) {
  return assemble(L1Place::of(machine_, fill.sel, fill.fbank, flit.header.txn),
                  flit.header.rsvd % kWordsAnEntry, flit.payload);
}

ClusterReceiver::Effect ClusterReceiver::take_burst_flit(const Flit& flit) {
  Effect effect;
  if (words_left_ == 0) {
    open(flit);
    return effect;
  }
  const int offset = burst_.offset++;
  if (--words_left_ == 0 && burst_.asks_for_ack()) {
    effect.ack =
        data_received_flit(self_, burst_.ack_target(opener_.src), opener_.txn, burst_.buffer);
  }
  if (refused_) return effect;
  if (burst_.buffer == kBufferTile) {
    accumulators_[static_cast<std::size_t>(offset % 2)] = flit.payload;
    if (offset % 2 == 1) effect.sub_tile = offset / 2;
  } else {
    const int entry = offset / kWordsAnEntry;
    const Side side = burst_.buffer == kBufferA ? Side::kA : Side::kB;
    effect.entry = assemble(L1Place::of(machine_, side, entry / kEntriesABank, entry),
                            offset % kWordsAnEntry, flit.payload);
  }
  return effect;
}

void ClusterReceiver::open(const Flit& flit) {
  burst_ = decode<BurstDescriptor>(flit.payload);
  opener_ = flit.header;
  words_left_ = burst_.len + 1;
  refused_ = !fits(burst_, machine_);
  fault_ = fault_ || refused_;
}

std::optional<L1Place> ClusterReceiver::assemble(L1Place place, int word_index, const Word& word) {
  assembler_.put(static_cast<std::size_t>(word_index), word, place.side);
  if (word_index + 1 < kWordsAnEntry) return std::nullopt;
  return place;
}

}  // namespace ktsim
