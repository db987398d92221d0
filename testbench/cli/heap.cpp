// Lays out the command's heap so that a short run takes few page faults.
//
// SystemC's library clears a 3 MiB buffer as it loads. In pages of 4 KiB that takes 2 ms, and
// device memory costs as much again for each 3 MiB. Huge pages all but remove the cost.
// A library must leave its host's allocator alone, so only the command has this file.
#include <cstdint>
#include <cstdlib>

#if defined(__GLIBC__)

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <systemc>

namespace {

constexpr std::uintptr_t kSmallPageBytes = 4 << 10;
constexpr std::uintptr_t kHugePageBytes = 2 << 20;
/// Address space only, until it is touched. A heap that outgrows it goes on in small pages.
constexpr int kHugeHeapBytes = 256 << 20;
/// glibc's own step of growth.
constexpr int kGrowthBytes = 128 << 10;
/// Above SystemC's buffer, which would otherwise be mapped apart from the heap.
constexpr int kOwnMappingBytes = 4 << 20;

/// If a step fails, as under a tight limit on address space, the heap grows in the usual way.
void put_heap_on_huge_pages(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  mallopt(M_MMAP_THRESHOLD, kOwnMappingBytes);
  mallopt(M_TOP_PAD, kHugeHeapBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHugeHeapBytes);
  // Fast bins are merged only when the heap is used up, so a long run would walk through all of it.
  mallopt(M_MXFAST, 0);
  // The heap can be advised only once it exists, and making it touches its first bytes, which
  // would spoil a huge page. So it starts just short of one.
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  sbrk(static_cast<std::intptr_t>(-(end + kSmallPageBytes) % kHugePageBytes));
  void* const start = sbrk(0);
  void* volatile first = std::malloc(1);
  std::free(first);
  mallopt(M_TOP_PAD, kGrowthBytes);
  madvise(start, kHugeHeapBytes, MADV_HUGEPAGE);
}

/// This section runs before the constructors of any shared library.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries =
    &put_heap_on_huge_pages;

#if SC_VERSION_MAJOR < 3
/// The buffer's pages are paid for by now, so the models may as well have them. It is scratch for
/// concatenations of SystemC's wide integers, which no model uses.
[[gnu::constructor]] void reclaim_systemc_scratch() {
  sc_core::sc_temp_heap.initialize(kSmallPageBytes);
}
#endif

}  // namespace

#endif
