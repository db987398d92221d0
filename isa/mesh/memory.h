// Device memory as the models see it: bytes behind 40-bit addresses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/flit/address.h"

namespace ktsim {

class Archive;

/// The RTL's DRAM moves two words a beat.
inline constexpr std::size_t kBeatBytes = 2 * kWordBytes;

/// What the fast engine needs of a memory. An access is over when its call returns.
class Memory {
 public:
  virtual void read(Address from, std::span<std::byte> out) const = 0;
  virtual void write(Address to, std::span<const std::byte> bytes) = 0;
  /// A read that need not copy. The bytes last until the next access.
  [[nodiscard]] virtual std::span<const std::byte> look(Address from,
                                                        std::span<std::byte> spare) const {
    read(from, spare);
    return spare;
  }

 protected:
  ~Memory() = default;
};

/// The whole address space, zero until written. Only written pages take room.
class SparseMemory {
 public:
  static constexpr std::size_t kPageBytes = 4096;

  /// Both wrap at the end of the address space.
  void read(Address from, std::span<std::byte> out) const;
  void write(Address to, std::span<const std::byte> bytes);
  /// A write whose whole pages are copied only once something changes them. `owner` keeps the bytes
  /// as they are.
  void share(Address to, std::span<const std::byte> bytes, std::shared_ptr<const void> owner);
  /// Null unless they lie in one page that has been written.
  [[nodiscard]] const std::byte* in_place(Address from, std::size_t size) const;

  /// The page that holds `address`, made if it is new. It stays put for the memory's life.
  std::span<std::byte> page(Address address);

  void persist(Archive& archive);

 private:
  using Page = std::array<std::byte, kPageBytes>;

  /// Null if nothing has written it, or it is shared.
  [[nodiscard]] Page* find(std::uint64_t number) const;

  /// It is zero.
  Page* new_page();

  struct Free {
    void operator()(Page* slab) const { std::free(slab); }
  };

  std::unordered_map<std::uint64_t, Page*> pages_;
  std::unordered_map<std::uint64_t, const std::byte*> shared_;  ///< None is among `pages_`.
  std::set<std::shared_ptr<const void>> owners_;
  std::vector<std::unique_ptr<Page, Free>> slabs_;
  std::size_t spare_pages_ = 0;  ///< At the start of the last slab.
  /// Pages that were found lately, by their numbers' low bits.
  mutable std::array<std::pair<std::uint64_t, Page*>, 64> recent_{};
};

}  // namespace ktsim
