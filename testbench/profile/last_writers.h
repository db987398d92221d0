// Which unit last wrote each stretch of a mesh's memory, and in which round.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "isa/flit/address.h"

namespace ktsim {

class Archive;

/// It tells blocks of an entry's size apart, which is fine enough for advice.
class LastWriters {
 public:
  struct Writer {
    std::uint32_t round = 0;
    NodeId node;
    bool is_unit = false;  ///< Otherwise the host or a mover wrote it, or nothing did.
  };

  Writer& operator[](Address address) {
    return pages_[page_of(address)][address.value / kBlockBytes % kPageBlocks];
  }
  [[nodiscard]] Writer of(Address address) const {
    const auto page = pages_.find(page_of(address));
    return page == pages_.end() ? Writer{}
                                : page->second[address.value / kBlockBytes % kPageBlocks];
  }

  void set(Address from, std::uint64_t bytes, Writer writer) {
    for (Address at = from; at.value < from.value + bytes; at = at + kBlockBytes) {
      if (writer.is_unit || of(at).is_unit) (*this)[at] = writer;
    }
  }

  void persist(Archive& archive);

 private:
  static constexpr std::uint64_t kBlockBytes = 256;
  static constexpr std::uint64_t kPageBlocks = 64;

  static std::uint64_t page_of(Address address) {
    return address.value / kBlockBytes / kPageBlocks;
  }

  std::unordered_map<std::uint64_t, std::array<Writer, kPageBlocks>> pages_;
};

}  // namespace ktsim
