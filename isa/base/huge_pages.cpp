// Advises the kernel of the whole huge pages within a buffer.
#include "isa/base/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace ktsim {

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_HUGEPAGE
  void* first = memory.data();
  std::size_t size = memory.size();
  if (std::align(kHugePageBytes, kHugePageBytes, first, size) != nullptr)
    ::madvise(first, size / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

}  // namespace ktsim
