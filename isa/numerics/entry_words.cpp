// Packs and unpacks entry words, eight 7-bit slots at a time within a 64-bit integer.
#include "isa/numerics/entry_words.h"

#include <bit>
#include <cstring>

namespace ktsim {
namespace {

/// An entry's integers in the order of the assembly register.
using Slots = std::array<std::int8_t, kEntryLanes * kBlockLength>;

/// A word is four groups of eight slots from the top down, then the scales.
constexpr std::size_t kGroups = 4;
constexpr std::size_t kGroupSlots = 8;
constexpr Bits kScaleBits{31, 0};

constexpr Bits group_bits(std::size_t group) {
  const int high = 255 - 56 * static_cast<int>(group);
  return {high, high - 55};
}

/// A group is one lane's eight elements on side A, and two elements of every lane on side B.
constexpr std::size_t first_slot(std::size_t word_index, std::size_t group, Side side) {
  return kGroupSlots * (side == Side::kA ? kEntryWords * group + word_index  //
                                         : kGroups * word_index + group);
}

/// Gives each slot of a group a byte, sign-extended, the top slot first in memory.
std::uint64_t spread(std::uint64_t x) {
  x = (x & 0x0000'0000'0FFF'FFFF) | (x << 4 & 0x0FFF'FFFF'0000'0000);
  x = (x & 0x0000'3FFF'0000'3FFF) | (x << 2 & 0x3FFF'0000'3FFF'0000);
  x = (x & 0x007F'007F'007F'007F) | (x << 1 & 0x7F00'7F00'7F00'7F00);
  return __builtin_bswap64(x | (x << 1 & 0x8080'8080'8080'8080));
}

/// The inverse of `spread`.
std::uint64_t squeeze(std::uint64_t x) {
  x = __builtin_bswap64(x);
  x = (x & 0x007F'007F'007F'007F) | (x >> 1 & 0x3F80'3F80'3F80'3F80);
  x = (x & 0x0000'3FFF'0000'3FFF) | (x >> 2 & 0x0FFF'C000'0FFF'C000);
  return (x & 0x0000'0000'0FFF'FFFF) | (x >> 4 & 0x00FF'FFFF'F000'0000);
}

template <Side kSide>
constexpr std::size_t slot_of(std::size_t lane, std::size_t k) {
  return kSide == Side::kA ? kBlockLength * lane + k : kEntryLanes * k + lane;
}

template <Side kSide>
Slots to_slots(const Entry& entry) {
  Slots slots{};
  for (std::size_t k = 0; k < kBlockLength; ++k) {
    for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
      slots[slot_of<kSide>(lane, k)] =
          static_cast<std::int8_t>(entry.values[Entry::index(lane, k)]);
    }
  }
  return slots;
}

template <Side kSide>
void from_slots(const Slots& slots, Entry& entry) {
  for (std::size_t k = 0; k < kBlockLength; ++k) {
    for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
      entry.values[Entry::index(lane, k)] = slots[slot_of<kSide>(lane, k)];
    }
  }
}

}  // namespace

std::array<Word, kEntryWords> pack_entry(const Entry& entry, Side side) {
  const Slots slots = side == Side::kA ? to_slots<Side::kA>(entry) : to_slots<Side::kB>(entry);
  std::array<Word, kEntryWords> words{};
  for (std::size_t w = 0; w < kEntryWords; ++w) {
    words[w].set(kScaleBits, __builtin_bswap32(std::bit_cast<std::uint32_t>(entry.scales)));
    for (std::size_t group = 0; group < kGroups; ++group) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, &slots[first_slot(w, group, side)], sizeof bytes);
      words[w].set(group_bits(group), squeeze(bytes));
    }
  }
  return words;
}

void EntryAssembler::put(std::size_t word_index, const Word& word, Side side) {
  for (std::size_t group = 0; group < kGroups; ++group) {
    const std::uint64_t bytes = spread(word.get(group_bits(group)));
    std::memcpy(&values_[first_slot(word_index, group, side)], &bytes, sizeof bytes);
  }
  if (word_index == 0) {
    const auto scales = static_cast<std::uint32_t>(word.get(kScaleBits));
    scales_ = std::bit_cast<decltype(scales_)>(__builtin_bswap32(scales));
  }
}

Entry EntryAssembler::entry(Side side) const {
  Entry entry;
  if (side == Side::kA) {
    from_slots<Side::kA>(values_, entry);
  } else {
    from_slots<Side::kB>(values_, entry);
  }
  entry.scales = scales_;
  return entry;
}

}  // namespace ktsim
