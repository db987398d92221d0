// An entry as the four words that carry it across the mesh.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/base/word.h"
#include "isa/numerics/formats.h"

namespace ktsim {

class Archive;

/// An L1 side of a cluster. The two order the elements within a word differently.
enum class Side : std::uint8_t { kA, kB };

inline constexpr std::size_t kEntryWords = 4;

std::array<Word, kEntryWords> pack_entry(const Entry& entry, Side side);

/// The one register in which a cluster collects an entry, whoever sends the words. A word is
/// placed by the side it is meant for, so words of two sides scramble each other as on the card.
class EntryAssembler {
 public:
  /// Word 0 also sets the scales.
  void put(std::size_t word_index, const Word& word, Side side);
  /// What the register holds, as `side` reads it.
  [[nodiscard]] Entry entry(Side side) const;

  void persist(Archive& archive);

 private:
  /// The last four words, as they would have come for `side_`.
  std::array<Word, kEntryWords> words_{};
  Side side_ = Side::kA;
};

}  // namespace ktsim
