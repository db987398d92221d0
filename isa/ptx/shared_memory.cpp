// Thirty-two banks of four bytes.
#include "isa/ptx/shared_memory.h"

#include <algorithm>

namespace ktsim::ptx {
namespace {

/// The most different words in one bank. An aligned lane of several words meets others in all of
/// its banks or in none, so its first word stands for it.
int wavefronts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet group) {
  std::uint32_t banks = 0;
  for_each_lane(group, [&](int lane) { banks |= 1U << bank_of(addresses[lane]); });
  if (std::popcount(banks) == std::popcount(group)) return 1;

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

SharedMemory::SharedMemory(std::uint64_t size, int grain)
    : bytes_(size),
      grain_shift_(std::countr_zero(static_cast<unsigned>(grain))),
      cells_((size >> grain_shift_) + 1) {}

void SharedMemory::reset() {
  std::ranges::fill(bytes_, std::byte{});
  std::ranges::fill(cells_, Cell{});
  time_ = block_time_ = 1;
  warp_times_ = {};
}

void SharedMemory::define(std::uint64_t address, std::uint64_t size) {
  for (std::uint64_t at = address; at < address + size; ++at)
    cells_[at >> grain_shift_].is_written = true;
}

}  // namespace ktsim::ptx
