// A program for the control core, as a loader leaves it, and the RAM that it must fit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ktsim::rv32 {

inline constexpr std::uint32_t kRamBase = 0x8000'0000;
inline constexpr std::uint32_t kRamBytes = 16 << 20;

struct Image {
  struct Segment {
    std::uint32_t address = 0;
    std::vector<std::byte> bytes;
  };
  struct Symbol {
    std::uint32_t address = 0;
    std::uint32_t size = 0;  ///< A label has none, and reaches up to the next symbol.
    std::string name;
  };

  std::string source;  ///< The file that messages name.
  std::uint32_t entry = 0;
  std::vector<Segment> segments;  ///< They lie in RAM, the rest of which is zero.
  std::vector<Symbol> symbols;    ///< Those of code, by address.

  /// Null if `pc` lies in none.
  [[nodiscard]] const Symbol* symbol_at(std::uint32_t pc) const {
    const auto next = std::ranges::upper_bound(symbols, pc, {}, &Symbol::address);
    if (next == symbols.begin()) return nullptr;
    const Symbol& symbol = *(next - 1);
    return symbol.size == 0 || pc - symbol.address < symbol.size ? &symbol : nullptr;
  }
};

}  // namespace ktsim::rv32
