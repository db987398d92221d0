// A word has one owner, or any number of readers. Each claim comes before its access, so threads
// never race.
#include "isa/ptx/global_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "isa/base/error.h"

namespace ktsim::ptx {
namespace {

constexpr std::uint64_t kGrain = 4;
/// An owner is twice its block's number, counted from 1, plus 1 if it has written.
constexpr std::uint32_t kManyReaders = UINT32_MAX - 1;

}  // namespace

GlobalMemory::GlobalMemory(const Kernel& kernel, Launch& launch) {
  for (Allocation& allocation : launch.allocations) {
    const std::string name = fmt::format("allocation {}", allocation.index);
    if (window_of(allocation.base) != Window::kGlobal ||
        window_of(allocation.base + allocation.bytes.size()) != Window::kGlobal)
      throw InputError(name + " lies above 2^56, where ktsim keeps the other address spaces");
    if (!allocation.bytes.empty()) regions_.push_back({allocation.base, allocation.bytes, name});
  }
  for (const Variable& variable : kernel.variables) {
    variables_.emplace_back(variable.initial).resize(variable.size);
    regions_.push_back({variable.address, variables_.back(), variable.name, variable.is_constant});
  }
  regions_.push_back({base_of(Window::kArguments), launch.arguments, "the arguments", true});
  std::ranges::sort(regions_, {}, &Region::base);
  for (std::size_t index = 1; index < regions_.size(); ++index) {
    if (regions_[index - 1].holds(regions_[index].base, 1))
      throw InputError(
          fmt::format("{} and {} overlap", regions_[index - 1].name, regions_[index].name));
  }
}

const GlobalMemory::Region* GlobalMemory::region_near(std::uint64_t address) const {
  const auto above = std::ranges::upper_bound(regions_, address, {}, &Region::base);
  return above == regions_.begin() ? nullptr : &*(above - 1);
}

void GlobalMemory::watch(const std::vector<std::size_t>& written) {
  watches_ = std::vector<Watch>(regions_.size());
  for (const std::size_t region : written) start_writing(region);
}

void GlobalMemory::start_writing(std::size_t region) {
  Watch& watch = watches_[region];
  const std::span<std::byte> bytes = regions_[region].bytes;
  try {
    watch.before.assign(bytes.begin(), bytes.end());
    watch.owners = std::make_unique<std::atomic<std::uint32_t>[]>(bytes.size() / kGrain + 1);
  } catch (const std::bad_alloc&) {
    // Other threads wait for this one.
    watch.use = Use::kRead;
    throw;
  }
  watch.use = Use::kWritten;
}

void GlobalMemory::claim(const Region& region, std::uint64_t address, std::uint64_t size,
                         bool writes, std::uint32_t block) {
  const auto index = static_cast<std::size_t>(&region - regions_.data());
  Watch& watch = watches_[index];
  Use use = watch.use.load(std::memory_order_acquire);
  if (use == Use::kRead && !writes) return;
  if (use == Use::kNone &&
      watch.use.compare_exchange_strong(use, writes ? Use::kStarting : Use::kRead) && writes)
    start_writing(index);
  while ((use = watch.use) == Use::kStarting) std::this_thread::yield();
  if (use == Use::kRead) {
    if (writes) throw Interference{index};
    return;
  }
  const std::uint32_t reader = 2 * (block + 1);
  const std::uint64_t offset = address - region.base;
  for (std::uint64_t word = offset / kGrain; word * kGrain < offset + size; ++word) {
    std::atomic<std::uint32_t>& owner = watch.owners[word];
    for (std::uint32_t seen = owner.load(std::memory_order_relaxed);;) {
      const bool is_own = seen == 0 || (seen & ~1U) == reader;
      if (!is_own && (writes || seen % 2 != 0)) throw Interference();
      const std::uint32_t wanted = is_own ? seen | reader | (writes ? 1 : 0) : kManyReaders;
      if (wanted == seen || owner.compare_exchange_weak(seen, wanted)) break;
    }
  }
}

void GlobalMemory::restore() {
  for (std::size_t index = 0; index < watches_.size(); ++index)
    std::ranges::copy(watches_[index].before, regions_[index].bytes.begin());
  watches_.clear();
}

}  // namespace ktsim::ptx
