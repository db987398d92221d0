// Where an entry's integers and scales lie in its four words.
#pragma once

#include <array>
#include <cstddef>

#include "isa/base/word.h"
#include "isa/numerics/entry_words.h"

namespace ktsim::numerics {

using EntryWords = std::array<Word, kEntryWords>;

/// Word `w` has the elements from `w * kWordElements` on, of every lane.
inline constexpr std::size_t kWordElements = kBlockLength / kEntryWords;
inline constexpr std::size_t kWordSlots = kEntryLanes * kWordElements;

constexpr std::size_t slot_of(std::size_t lane, std::size_t k, Side side) {
  return side == Side::kA ? kWordElements * lane + k % kWordElements
                          : kEntryLanes * (k % kWordElements) + lane;
}

/// Slots run down from the top of the word.
constexpr Bits slot_bits(std::size_t slot) {
  const int high = 255 - 7 * static_cast<int>(slot);
  return {high, high - 6};
}

/// Every word repeats the scales, and a cluster reads those of word 0.
constexpr Bits scale_bits(std::size_t lane) {
  const int high = 31 - 8 * static_cast<int>(lane);
  return {high, high - 7};
}

struct EntryCodec {
  EntryWords (*pack)(const Entry& entry, Side side);
  Entry (*unpack)(const EntryWords& words, Side side);
};

/// One slot at a time.
EntryCodec plain_codec();

}  // namespace ktsim::numerics
