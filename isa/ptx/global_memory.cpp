// A word has one owner, or any number of readers. Each claim comes before its access, so threads
// never race.
#include "isa/ptx/global_memory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "isa/base/error.h"

namespace ktsim::ptx {
namespace {

constexpr std::uint64_t kGrain = 4;
/// An owner is twice its block's number, counted from 1, plus 1 if it has written.
constexpr std::uint32_t kManyReaders = UINT32_MAX - 1;
constexpr std::uint64_t kGridWorkspaceBytes = 8;
/// Blocks of the heap are so aligned, and at least so far apart.
constexpr std::uint64_t kHeapGap = 256;

/// nvcc's literals and empty objects, and those of its library. No host sets them.
bool is_compilers_own(const std::string& name) {
  return name.find('$') != std::string::npos || name.find("4cuda3std") != std::string::npos;
}

/// For a message.
std::string variable_names(const Kernel& kernel) {
  std::vector<std::string> all;
  for (const auto& [name, size] : kernel.variable_sizes) {
    if (!is_compilers_own(name)) all.push_back(demangled(name));
  }
  return all.empty() ? "it has none" : fmt::to_string(fmt::join(all, ", "));
}

/// The launch's symbols, by the names that the PTX has for them.
std::map<std::string, std::span<std::byte>> symbols_of(const Kernel& kernel, Launch& launch) {
  std::map<std::string, std::span<std::byte>> symbols;
  for (auto& [given, bytes] : launch.symbols) {
    std::vector<std::string> meant;
    for (const auto& [name, size] : kernel.variable_sizes) {
      if (kernel.variable_sizes.contains(given) ? name == given : goes_by(name, given))
        meant.push_back(name);
    }
    const auto refusal = [&, &given = given](const std::string& cause) {
      return InputError(fmt::format("{}: the symbol {} {}", kernel.file, given, cause));
    };
    if (meant.empty()) throw refusal("is none of its variables: " + variable_names(kernel));
    if (meant.size() > 1) throw refusal(fmt::format("may be {}", fmt::join(meant, " or ")));
    if (const std::uint64_t size = kernel.variable_sizes.at(meant.front()); bytes.size() > size)
      throw refusal(fmt::format("has {} bytes, and is given {}", size, bytes.size()));
    if (!symbols.try_emplace(meant.front(), bytes).second) throw refusal("is given twice");
  }
  return symbols;
}

}  // namespace

GlobalMemory::GlobalMemory(const Kernel& kernel, Launch& launch) {
  for (Allocation& allocation : launch.allocations) {
    const std::string name = fmt::format("allocation {}", allocation.index);
    if (window_of(allocation.base) != Window::kGlobal ||
        window_of(allocation.base + allocation.bytes.size()) != Window::kGlobal)
      throw InputError(name + " lies above 2^56, where ktsim keeps the other address spaces");
    if (!allocation.bytes.empty()) regions_.push_back({allocation.base, allocation.bytes, name});
  }
  auto symbols = symbols_of(kernel, launch);
  for (const Variable& variable : kernel.variables) add_variable(variable, symbols[variable.name]);
  if (kernel.is_cooperative)
    add_variable(
        {"the workspace of grid.sync()", kGridWorkspace, false, kGridWorkspaceBytes, {}, true}, {});
  regions_.push_back({base_of(Window::kArguments), launch.arguments, "the arguments", true});
  std::ranges::sort(regions_, {}, &Region::base);
  for (std::size_t index = 1; index < regions_.size(); ++index) {
    if (regions_[index - 1].holds(regions_[index].base, 1))
      throw InputError(
          fmt::format("{} and {} overlap", regions_[index - 1].name, regions_[index].name));
  }
}

void GlobalMemory::add_variable(const Variable& variable, std::span<std::byte> symbol) {
  Storage& storage = variables_.emplace_back(Storage{variable.initial, {}});
  storage.bytes.resize(variable.size);
  std::ranges::copy(symbol, storage.bytes.begin());
  symbols_.emplace_back(&storage, symbol);
  if (!variable.has_initialiser && !is_compilers_own(variable.name) &&
      symbol.size() < variable.size) {
    storage.is_set.assign(symbol.size(), 1);
    storage.is_set.resize(variable.size);
  }
  regions_.push_back({variable.address, storage.bytes, demangled(variable.name),
                      variable.is_constant, storage.is_set});
}

void GlobalMemory::write_symbols() {
  for (const auto& [storage, symbol] : symbols_)
    std::copy_n(storage->bytes.begin(), symbol.size(), symbol.begin());
}

std::uint64_t GlobalMemory::allocate(std::uint64_t size) {
  if (size > kMaxHeapBytes || heap_bytes_ + size + kHeapGap > kMaxHeapBytes) return 0;
  const std::uint64_t address = next_in_heap_;
  next_in_heap_ += (size / kHeapGap + 2) * kHeapGap;
  heap_bytes_ += size + kHeapGap;
  auto& [storage, region] = heap_[address];
  storage = {std::vector<std::byte>(size), std::vector<std::uint8_t>(size)};
  region = {address, storage.bytes, "a block of the heap", false, storage.is_set};
  return address;
}

bool GlobalMemory::release(std::uint64_t address) {
  const auto block = heap_.extract(address);
  if (block) heap_bytes_ -= block.mapped().first.bytes.size() + kHeapGap;
  return !block.empty();
}

const GlobalMemory::Region* GlobalMemory::region_near(std::uint64_t address) const {
  if (address >= kHeap && window_of(address) == Window::kModule) {
    const auto above = heap_.upper_bound(address);
    return above == heap_.begin() ? nullptr : &std::prev(above)->second.second;
  }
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
    watch.was_set.assign(regions_[region].is_set.begin(), regions_[region].is_set.end());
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
  for (std::size_t index = 0; index < watches_.size(); ++index) {
    std::ranges::copy(watches_[index].before, regions_[index].bytes.begin());
    std::ranges::copy(watches_[index].was_set, regions_[index].is_set.begin());
  }
  watches_.clear();
}

}  // namespace ktsim::ptx
