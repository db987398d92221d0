// Large buffers that are sure to be filled cost fewer page faults in huge pages.
#pragma once

#include <cstddef>
#include <span>

namespace ktsim {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

/// A hint, for memory that has not been touched yet. Where the system has none, it does nothing.
void prefer_huge_pages(std::span<std::byte> memory);

}  // namespace ktsim
