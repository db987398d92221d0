// What is written and what is tainted in memory.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

#include "isa/agent/address_map.h"
#include "isa/mesh/memory.h"
#include "testbench/hazards/taint.h"

namespace ktsim {

class Archive;

class MemoryTaint {
 public:
  /// Addresses alias from `bytes` on.
  MemoryTaint(const Program& program, Findings& findings, std::uint64_t bytes = kAddressSpace)
      : program_(program),
        context_(program.context()),
        findings_(findings),
        address_mask_(bytes - 1) {}

  /// Where a unit's access of `words` goes: to its own L2 store if the window holds it, else here.
  MemoryTaint& serving(NodeId unit, Address first, std::size_t words = 1);

  void on(const HostAccessed& event);

  /// True if all of the words are written and none is tainted.
  [[nodiscard]] bool is_clean(Address from, std::size_t words) const;
  /// Reports a word that nothing has written as `reader`'s, unless that is null.
  Taint read(Address word, const Origin* reader);
  void write(Address word, Taint taint);
  void write_clean(Address from, std::uint64_t bytes);

  void persist(Archive& archive);

 private:
  static constexpr std::size_t kPageBytes = SparseMemory::kPageBytes;
  static constexpr std::size_t kPageWords = kPageBytes / kWordBytes;

  struct Page {
    std::array<LaneMask, kPageWords> written{};
    std::unique_ptr<std::array<Taint, kPageWords>> taints;
  };

  static std::size_t word_in_page(Address address) {
    return address.value % kPageBytes / kWordBytes;
  }
  [[nodiscard]] std::uint64_t page_of(Address address) const {
    return (unaliased(context_, address).value & address_mask_) / kPageBytes;
  }
  /// Null if nothing has written it.
  [[nodiscard]] const Page* find(Address address) const;
  Page& page_at(Address address);
  void host_read(Address from, std::uint64_t bytes);
  [[nodiscard]] Sighting by_host(Hazard hazard, Address from, std::uint64_t bytes) const;
  [[nodiscard]] bool is_any_written(Address from, std::uint64_t bytes) const;
  void read_nothing(Address from, std::uint64_t bytes);
  void spoil_rest_of_words(Address from, std::uint64_t bytes);
  Taint& taint_at(Page& page, Address word);

  const Program& program_;
  const Context& context_;
  Findings& findings_;
  std::uint64_t address_mask_;
  std::map<NodeId, std::unique_ptr<MemoryTaint>> l2_stores_;
  std::unordered_map<std::uint64_t, Page> pages_;
  mutable std::pair<std::uint64_t, const Page*> last_found_{};
  std::vector<std::uint64_t> tainted_pages_;
};

}  // namespace ktsim
