// Sparse device memory.
#include "isa/mesh/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "isa/base/error.h"
#include "isa/base/huge_pages.h"

namespace ktsim {
namespace {

/// One move can touch a page with each word that it writes, and so fill any computer.
constexpr std::uint64_t kMaxDeviceGib = 8;
constexpr std::size_t kMaxPages = (kMaxDeviceGib << 30) / SparseMemory::kPageBytes;
constexpr std::size_t kSmallSlabs = 4;
constexpr std::size_t kSmallSlabBytes = 16 * SparseMemory::kPageBytes;

bool is_page_of_zeros(std::span<const std::byte> bytes) {
  return bytes.size() == SparseMemory::kPageBytes && bytes.front() == std::byte{} &&
         std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

inline SparseMemory::Page* SparseMemory::find(std::uint64_t number) const {
  auto& [known, page] = recent_[number % recent_.size()];
  if (known == number && page != nullptr) return page;
  const auto found = pages_.find(number);
  known = number;
  return page = found != pages_.end() ? found->second : nullptr;
}

const std::byte* SparseMemory::in_place(Address from, std::size_t size) const {
  const std::size_t offset = from.value % kPageBytes;
  if (offset + size > kPageBytes) return nullptr;
  if (const Page* own = find(from.value / kPageBytes)) return own->data() + offset;
  const auto shared = shared_.find(from.value / kPageBytes);
  return shared != shared_.end() ? shared->second + offset : nullptr;
}

void SparseMemory::read(Address from, std::span<std::byte> out) const {
  while (!out.empty()) {
    const std::size_t offset = from.value % kPageBytes;
    const std::size_t size = std::min(out.size(), kPageBytes - offset);
    if (const std::byte* found = in_place(from, size)) {
      std::copy_n(found, size, out.data());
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
    if (!is_page_of_zeros(bytes.first(size)) || in_place(to, size) != nullptr)
      std::copy_n(bytes.data(), size, page(to).data() + offset);
    bytes = bytes.subspan(size);
    to = to + size;
  }
}

void SparseMemory::share(Address to, std::span<const std::byte> bytes,
                         std::shared_ptr<const void> owner) {
  owners_.insert(std::move(owner));
  while (!bytes.empty()) {
    const auto piece = bytes.first(std::min(bytes.size(), kPageBytes - to.value % kPageBytes));
    if (piece.size() == kPageBytes && find(to.value / kPageBytes) == nullptr) {
      shared_[to.value / kPageBytes] = piece.data();
    } else {
      write(to, piece);
    }
    bytes = bytes.subspan(piece.size());
    to = to + piece.size();
  }
}

std::span<std::byte> SparseMemory::page(Address address) {
  const std::uint64_t number = address.value / kPageBytes;
  if (Page* found = find(number)) return *found;
  if (pages_.size() == kMaxPages) {
    throw InputError(fmt::format(
        "out of memory: the write at {} would put over {} GiB of a mesh's pages in use, which is "
        "the limit",
        to_string(address), kMaxDeviceGib));
  }
  Page& made = *pages_.emplace(number, new_page()).first->second;
  if (const auto shared = shared_.extract(number))
    std::copy_n(shared.mapped(), kPageBytes, made.data());
  return made;
}

SparseMemory::Page* SparseMemory::new_page() {
  if (spare_pages_ == 0) {
    // Most memories hold little, or else megabytes.
    const std::size_t bytes = slabs_.size() < kSmallSlabs ? kSmallSlabBytes : kHugePageBytes;
    std::unique_ptr<Page, Free> slab(static_cast<Page*>(std::aligned_alloc(bytes, bytes)));
    if (!slab) throw std::bad_alloc();
    prefer_huge_pages({slab->data(), bytes});
    slabs_.push_back(std::move(slab));
    spare_pages_ = bytes / kPageBytes;
  }
  return new (slabs_.back().get() + --spare_pages_) Page{};
}

}  // namespace ktsim
