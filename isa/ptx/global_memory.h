// The memory that all blocks share, and the proof that blocks which run at once do not meet in it.
#pragma once

#include <atomic>
#include <memory>

#include "isa/ptx/launch.h"

namespace ktsim::ptx {

/// Blocks that run at once are about to meet, so the run must start again.
struct Interference {
  /// If set, they may not: a region that was only read so far is written, and needs watching.
  std::optional<std::size_t> region;
};

class GlobalMemory {
 public:
  struct Region {
    std::uint64_t base = 0;
    std::span<std::byte> bytes;
    std::string name;  ///< As in `allocation 3`.
    bool is_read_only = false;
    /// 1 for each byte that something has set. Empty if all start so.
    std::span<std::uint8_t> is_set{};

    [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t size) const {
      return size <= bytes.size() && address - base <= bytes.size() - size;
    }
  };

  /// It works on the launch's own bytes. Throws `InputError` if allocations overlap, or if a symbol
  /// does not fit the kernel.
  GlobalMemory(const Kernel& kernel, Launch& launch);

  /// The last one that starts at or below `address`, or null.
  [[nodiscard]] const Region* region_near(std::uint64_t address) const;

  /// `malloc`. 0 if there is no room. No address is used twice, so a stale pointer is always found.
  std::uint64_t allocate(std::uint64_t size);
  /// False if no block of the heap starts there.
  bool release(std::uint64_t address);
  /// Gives the launch's symbols what their variables hold now.
  void write_symbols();

  /// From here on each access must be claimed first. `written` are regions known to be written.
  void watch(const std::vector<std::size_t>& written);
  [[nodiscard]] bool is_watched() const { return !watches_.empty(); }
  /// Throws `Interference` unless the block with this number can make the access now.
  void claim(const Region& region, std::uint64_t address, std::uint64_t size, bool writes,
             std::uint32_t block);
  /// Undoes all that has been written since `watch`, and ends it.
  void restore();

 private:
  enum class Use : std::uint8_t { kNone, kRead, kStarting, kWritten };
  struct Watch {
    std::atomic<Use> use{};
    std::vector<std::byte> before;
    std::vector<std::uint8_t> was_set;
    /// For each four bytes: who has read or written them.
    std::unique_ptr<std::atomic<std::uint32_t>[]> owners;
  };

  /// Bytes that are not the launch's.
  struct Storage {
    std::vector<std::byte> bytes;
    std::vector<std::uint8_t> is_set;
  };

  void add_variable(const Variable& variable, std::span<std::byte> symbol);
  void start_writing(std::size_t region);

  std::deque<Storage> variables_;
  std::vector<std::pair<const Storage*, std::span<std::byte>>> symbols_;
  std::map<std::uint64_t, std::pair<Storage, Region>> heap_;
  std::uint64_t heap_bytes_ = 0;
  std::uint64_t next_in_heap_ = kHeap;
  std::vector<Region> regions_;
  std::vector<Watch> watches_;
};

}  // namespace ktsim::ptx
