// Seeded operands that crowd the corners of each format, and shorthands for the numerics tests.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <random>

#include "isa/numerics/accumulator.h"
#include "isa/numerics/arithmetic.h"
#include "isa/numerics/e8m15.h"

namespace ktsim::numerics {

using ElementBits = std::array<std::uint32_t, kLanes>;

/// Unlike floats, these tell -0 from +0, and GoogleTest can print them.
template <class Group>
ElementBits bits_of(const Group& group) {
  return std::bit_cast<ElementBits>(group);
}

inline E8M15 e8m15(float value) { return round_fp32(std::bit_cast<std::uint32_t>(value)); }
inline double real(E8M15 value) { return std::bit_cast<float>(to_fp32(value)); }

/// An entry whose lanes all have this scale, and this integer as their first element.
inline Entry leading_entry(int value, std::uint8_t scale) {
  Entry entry;
  entry.scales.fill(scale);
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    entry.values[Entry::index(lane, 0)] = static_cast<std::int16_t>(value);
  }
  return entry;
}

class Operands {
 public:
  std::uint32_t bits(int count) { return static_cast<std::uint32_t>(random_() >> (64 - count)); }
  int between(int low, int high) { return low + static_cast<int>(bits(31) % (high - low + 1U)); }
  bool one_in(int count) { return between(1, count) == 1; }

  /// Long runs of zeros and ones are what reach ties and carries.
  std::uint32_t fraction(int width) {
    const std::uint32_t all = (1U << width) - 1;
    const std::uint32_t any = bits(width);
    const int run = between(0, width);
    switch (bits(3)) {
      case 0: return any >> run << run;
      case 1: return any >> run;
      case 2: return all & ~(any >> run);
      case 3: return all & (1U << run | bits(1) << between(0, width));
      default: return any;
    }
  }

  /// Mostly within `spread` of `centre`, otherwise at either end of 0 to `top`.
  std::uint32_t exponent(int centre, int spread, int top) {
    if (one_in(12)) return one_in(2) ? between(0, 2) : top - between(0, 2);
    return (centre + between(-spread, spread)) & top;
  }

  Accumulator accumulator(int centre, int spread) {
    const std::uint32_t sign = bits(1);
    const std::uint32_t field = exponent(centre, spread, Accumulator::kTopExponent);
    return {sign << 21 | field << 14 | fraction(14)};
  }

  SubTile sub_tile(int centre, int spread) {
    SubTile tile;
    for (float& value : tile.values) value = to_float(accumulator(centre, spread));
    return tile;
  }

  E8M15 lane(int centre, int spread) {
    const std::uint32_t sign = bits(1);
    const std::uint32_t field = exponent(centre, spread, 255);
    return {sign << 23 | field << 15 | fraction(15)};
  }

  Chunk chunk(int centre, int spread) {
    Chunk made;
    for (Lane& element : made.lanes) element = widen(lane(centre, spread));
    return made;
  }

  /// Blocks of zeros, of tiny integers, of the largest ones and of any, -64 included.
  Entry entry(int lowest_scale = 0, int highest_scale = 255) {
    Entry made;
    for (std::size_t l = 0; l < kEntryLanes; ++l) {
      made.scales[l] = static_cast<std::uint8_t>(between(lowest_scale, highest_scale));
      constexpr std::array<std::array<int, 2>, 8> kRanges{
          {{0, 0}, {-1, 1}, {60, 63}, {-64, -61}, {-64, -64}, {0, 63}, {-64, 63}, {-64, 63}}};
      const auto [low, high] = kRanges[bits(3)];
      for (std::size_t k = 0; k < kBlockLength; ++k) {
        made.values[Entry::index(l, k)] = static_cast<std::int16_t>(between(low, high));
      }
    }
    return made;
  }

 private:
  std::mt19937_64 random_{20};
};

}  // namespace ktsim::numerics
