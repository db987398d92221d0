// Sparse device memory.
#include "isa/mesh/memory.h"

#include <algorithm>
#include <cstring>

namespace ktsim {

void SparseMemory::read(Address from, std::span<std::byte> out) const {
  while (!out.empty()) {
    const std::size_t offset = from.value % kPageBytes;
    const std::size_t size = std::min(out.size(), kPageBytes - offset);
    if (const auto found = pages_.find(from.value / kPageBytes); found != pages_.end()) {
      std::memcpy(out.data(), found->second->data() + offset, size);
    } else {
      std::memset(out.data(), 0, size);
    }
    out = out.subspan(size);
    from = from + size;
  }
}

void SparseMemory::write(Address to, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t offset = to.value % kPageBytes;
    const std::size_t size = std::min(bytes.size(), kPageBytes - offset);
    std::memcpy(page(to).data() + offset, bytes.data(), size);
    bytes = bytes.subspan(size);
    to = to + size;
  }
}

std::span<std::byte> SparseMemory::page(Address address) {
  auto& page = pages_[address.value / kPageBytes];
  if (!page) page = std::make_unique<Page>();
  return *page;
}

}  // namespace ktsim
