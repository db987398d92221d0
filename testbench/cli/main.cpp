// The command with the kinds of unit that are built in.
#include <cstdlib>
#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "isa/base/huge_pages.h"
#include "testbench/cli/command_main.h"

namespace {

/// In small pages, the faults on its heap are a tenth of a short replay. A library must leave its
/// host's allocator alone, so only the command does this.
void start_heap_on_huge_pages() {
#ifdef __GLIBC__
  constexpr int kStartBytes = 30 << 20;
  mallopt(M_MMAP_THRESHOLD, kStartBytes + 1024);
  mallopt(M_TRIM_THRESHOLD, 2 * kStartBytes);
  if (void* start = std::malloc(kStartBytes)) {
    ktsim::prefer_huge_pages({static_cast<std::byte*>(start), kStartBytes});
    std::free(start);
  }
#endif
}

}  // namespace

int main(int argc, char** argv) {
  start_heap_on_huge_pages();
  return ktsim::command_main(argc, argv);
}
