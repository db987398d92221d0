// The byte shuffles that move 7-bit slots into and out of a word, derived from the word's layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/numerics/word_layout.h"

namespace ktsim::numerics {

/// Fills 32 windows of 16 bits from 32 source bytes, then shifts each left by multiplying it.
struct alignas(64) SlotShuffle {
  static constexpr std::size_t kReach = 16;
  static constexpr std::uint8_t kNoByte = 0x80;

  /// A shuffle reaches 16 bytes, so there are indices for each half of the source.
  std::array<std::array<std::uint8_t, 2 * kWordSlots>, 2> indices{};
  std::array<std::int16_t, kWordSlots> factors{};

  constexpr SlotShuffle() {
    for (auto& half : indices) half.fill(kNoByte);
  }

  constexpr void set(std::size_t window, std::size_t low_byte, std::size_t high_byte, int shift) {
    indices[low_byte / kReach][2 * window] = static_cast<std::uint8_t>(low_byte % kReach);
    indices[high_byte / kReach][2 * window + 1] = static_cast<std::uint8_t>(high_byte % kReach);
    factors[window] = static_cast<std::int16_t>(1 << shift);
  }
};

/// From a word's bytes to its values in an entry's order, each at the top of its window.
constexpr SlotShuffle unpacking(Side side) {
  SlotShuffle shuffle;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (std::size_t k = 0; k < kWordElements; ++k) {
      const int high = slot_bits(slot_of(lane, k, side)).high;
      const auto byte = static_cast<std::size_t>(high / 8);
      shuffle.set(Entry::index(lane, k), byte - 1, byte, 7 - high % 8);
    }
  }
  return shuffle;
}

/// From those values, a byte each, to the two slots that overlap each byte of the word. Once the
/// lower slot is moved up against the other, the shift brings the byte to the top of its window.
constexpr SlotShuffle packing(Side side) {
  std::array<std::size_t, kWordSlots> value_in_slot{};
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (std::size_t k = 0; k < kWordElements; ++k) {
      value_in_slot[slot_of(lane, k, side)] = Entry::index(lane, k);
    }
  }
  SlotShuffle shuffle;
  for (std::size_t byte = kEntryLanes; byte < kWordBytes; ++byte) {
    const std::size_t lower = (255 - 8 * byte) / 7;
    const int skipped = 8 * static_cast<int>(byte) - slot_bits(lower).low;
    shuffle.set(byte, value_in_slot[lower], value_in_slot[lower - 1], 7 - skipped);
  }
  return shuffle;
}

/// From an entry's scales to the word's bytes that `packing` leaves zero.
constexpr SlotShuffle scale_packing() {
  SlotShuffle shuffle;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    shuffle.set(static_cast<std::size_t>(scale_bits(lane).low / 8), lane, lane, 0);
  }
  return shuffle;
}

}  // namespace ktsim::numerics
