// Counts wavefronts.
#include "isa/ptx/banks.h"

#include <algorithm>

namespace ktsim::ptx {
namespace {

/// The most different words in one bank. An aligned lane of several words meets others in all of
/// its banks or in none, so its first word stands for it.
int wavefronts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet group) {
  std::uint32_t banks = 0;
  for_each_hot_lane(group, [&](int lane) { banks |= 1U << bank_of(addresses[lane]); });
  if (banks == kWholeWarp || std::popcount(banks) == std::popcount(group)) return 1;

  std::array<std::array<std::uint32_t, kWarpSize>, kBanks> words;
  std::array<int, kBanks> counts{};
  for_each_lane(group, [&](int lane) {
    const std::uint32_t word = addresses[lane] / kBankBytes;
    auto& seen = words[word % kBanks];
    int& count = counts[word % kBanks];
    if (std::find(seen.begin(), seen.begin() + count, word) == seen.begin() + count)
      seen[count++] = word;
  });
  return std::ranges::max(counts);
}

}  // namespace

int bank_conflicts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet lanes,
                   int bytes) {
  const int size = kWarpSize * kBankBytes / std::max(bytes, kBankBytes);
  int conflicts = 0;
  for (int first = 0; first < kWarpSize; first += size)
    conflicts += wavefronts(addresses, lanes & kWholeWarp >> (kWarpSize - size) << first) - 1;
  return conflicts;
}

}  // namespace ktsim::ptx
