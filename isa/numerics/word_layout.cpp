// The plain form of packing an entry into words, and of unpacking it.
#include "isa/numerics/word_layout.h"

#include <cstdint>

namespace ktsim::numerics {
namespace {

EntryWords pack(const Entry& entry, Side side) {
  EntryWords words{};
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (Word& word : words) word.set(scale_bits(lane), entry.scales[lane]);
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      words[k / kWordElements].set(slot_bits(slot_of(lane, k, side)),
                                   static_cast<std::uint64_t>(entry.values[Entry::index(lane, k)]));
    }
  }
  return words;
}

Entry unpack(const EntryWords& words, Side side) {
  Entry entry;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    entry.scales[lane] = static_cast<std::uint8_t>(words[0].get(scale_bits(lane)));
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      const auto raw =
          static_cast<int>(words[k / kWordElements].get(slot_bits(slot_of(lane, k, side))));
      entry.values[Entry::index(lane, k)] = static_cast<std::int16_t>(raw < 64 ? raw : raw - 128);
    }
  }
  return entry;
}

}  // namespace

EntryCodec plain_codec() { return {pack, unpack}; }

}  // namespace ktsim::numerics
