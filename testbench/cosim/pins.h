// A unit's port as RTL has it: 288 data bits, `valid` and `busy` each way.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "isa/flit/flit.h"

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

}  // namespace ktsim
