// A unit's port as RTL has it: 288 data bits, `valid` and `busy` each way.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "isa/flit/flit.h"
#include "isa/numerics/formats.h"

namespace ktsim {

/// Simulators keep a wide vector as 32-bit words, the least significant first.
inline constexpr std::size_t kFlitWords = 9;
using FlitWords = std::array<std::uint32_t, kFlitWords>;

inline Flit flit_from_words(std::span<const std::uint32_t, kFlitWords> words) {
  Flit flit{Header::unpack(words.back()), {}};
  std::memcpy(flit.payload.limbs.data(), words.data(), kWordBytes);
  return flit;
}

inline FlitWords words_of(const Flit& flit) {
  FlitWords words{};
  std::memcpy(words.data(), flit.payload.limbs.data(), kWordBytes);
  words.back() = flit.header.packed();
  return words;
}

/// One direction, as a rising edge samples it.
struct LinkPins {
  Flit flit;
  bool valid = false;
  bool busy = false;

  [[nodiscard]] bool moves() const { return valid && !busy; }
};

struct PortPins {
  LinkPins in;  ///< Towards the unit.
  LinkPins out;
};

/// Up to sixteen elements that a design writes to a register, an L1 word or a sub-tile.
struct RetiredWrite {
  /// As `ktsim.h` numbers them.
  enum Place : std::uint8_t { kVector, kScalar, kPredicate, kL1Word, kAccumulator = 6 };

  int place = kVector;
  int index = 0;
  int chunk = 0;  ///< Of a vector or a predicate register.
  LaneMask mask = 0;
  std::array<std::uint32_t, kLanes> values{};
  std::optional<int> pc{};  ///< Of the kernel's word, or of its chain's first.
};

}  // namespace ktsim
