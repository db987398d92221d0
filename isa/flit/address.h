// Where things are: a byte in device memory, and a node in the mesh.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "isa/base/word.h"

namespace ktsim {

inline constexpr std::uint64_t kAddressSpace = std::uint64_t{1} << 40;

/// A 40-bit byte address. Sums wrap, as the hardware's adders do.
struct Address {
  std::uint64_t value = 0;

  /// The start of the word that holds this byte: memory ignores the low five bits.
  [[nodiscard]] constexpr Address word_aligned() const { return {value & ~(kWordBytes - 1)}; }

  [[nodiscard]] constexpr std::uint64_t packed() const { return value; }
  static constexpr Address unpack(std::uint64_t bits) { return {bits % kAddressSpace}; }

  friend constexpr auto operator<=>(Address, Address) = default;
  friend constexpr Address operator+(Address base, std::uint64_t bytes) {
    return {(base.value + bytes) % kAddressSpace};
  }
};

/// A mesh coordinate, four bits each way. y grows southward.
struct NodeId {
  std::uint8_t x = 0;
  std::uint8_t y = 0;

  /// The `{y, x}` byte that registers and payloads use.
  [[nodiscard]] constexpr std::uint8_t packed() const {
    return static_cast<std::uint8_t>(y << 4 | x);
  }
  static constexpr NodeId unpack(std::uint64_t byte) {
    return {static_cast<std::uint8_t>(byte & 15), static_cast<std::uint8_t>(byte >> 4 & 15)};
  }

  friend constexpr auto operator<=>(NodeId, NodeId) = default;
};

/// As in `0x80100000`.
std::string to_string(Address address);
/// As in `(1,2)`.
std::string to_string(NodeId node);

}  // namespace ktsim
