// The addresses that a unit's L2 adapter answers for.
#pragma once

#include <cstdint>

#include "isa/flit/address.h"

namespace ktsim {

inline constexpr int kL2Bits = 18;
inline constexpr std::uint64_t kL2Bytes = std::uint64_t{1} << kL2Bits;
inline constexpr std::uint64_t kL2Lines = kL2Bytes / kWordBytes;

struct L2Window {
  Address base;  ///< Its bits below `kL2Bits` are kept, and not compared.
  bool enabled = false;

  [[nodiscard]] constexpr bool contains(Address address) const {
    return enabled && address.value >> kL2Bits == base.value >> kL2Bits;
  }
  /// The hardware tests the carry out of the line after the last, so the top line is never served.
  [[nodiscard]] constexpr bool holds(Address first, std::uint64_t words) const {
    return contains(first) && first.value % kL2Bytes / kWordBytes + words < kL2Lines;
  }
  [[nodiscard]] constexpr bool overlaps(Address first, std::uint64_t bytes) const {
    const Address start{base.value - base.value % kL2Bytes};
    return contains(first) || (enabled && first < start && start.value - first.value < bytes);
  }
};

}  // namespace ktsim
