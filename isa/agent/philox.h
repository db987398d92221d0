// Philox-4x32-10, the counter-based generator behind the mover's random words.
#pragma once

#include <array>
#include <cstdint>

namespace ktsim {

inline constexpr int kPhiloxRounds = 10;
using PhiloxBlock = std::array<std::uint32_t, 4>;

constexpr PhiloxBlock philox(PhiloxBlock block, std::uint64_t key) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  std::uint32_t key0 = low(key);
  std::uint32_t key1 = low(key >> 32);
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const std::uint64_t first = std::uint64_t{0xD251'1F53} * block[0];
    const std::uint64_t second = std::uint64_t{0xCD9E'8D57} * block[2];
    block = {low(second >> 32) ^ block[1] ^ key0, low(second), low(first >> 32) ^ block[3] ^ key1,
             low(first)};
    key0 += 0x9E37'79B9;
    key1 += 0xBB67'AE85;
  }
  return block;
}

}  // namespace ktsim
