// A cluster's assembly register, over the quickest entry codec that the processor can run.
#include "isa/numerics/entry_words.h"

#include "isa/numerics/tuned.h"
#include "isa/numerics/word_layout.h"

namespace ktsim {
namespace {

using numerics::EntryWords;

const numerics::EntryCodec& codec() {
  static const numerics::EntryCodec best = numerics::tuned_codec();
  return best;
}

/// Slots `8 * group` to `8 * group + 7`.
constexpr Bits group_bits(std::size_t group) {
  return {numerics::slot_bits(8 * group).high, numerics::slot_bits(8 * group + 7).low};
}

/// The register holds lane `l`, element `k` at `32l + k` for side A and at `4k + l` for side B.
/// So one side's group `g` of word `w` shares its place with the other's group `w` of word `g`.
EntryWords for_other_side(const EntryWords& words) {
  EntryWords other = words;
  for (std::size_t w = 0; w < kEntryWords; ++w) {
    for (std::size_t g = 0; g < kEntryWords; ++g) {
      other[g].set(group_bits(w), words[w].get(group_bits(g)));
    }
  }
  return other;
}

}  // namespace

std::array<Word, kEntryWords> pack_entry(const Entry& entry, Side side) {
  return codec().pack(entry, side);
}

void EntryAssembler::put(std::size_t word_index, const Word& word, Side side) {
  if (side != side_) {
    words_ = for_other_side(words_);
    side_ = side;
  }
  words_[word_index] = word;
}

Entry EntryAssembler::entry(Side side) const {
  if (side != side_) return codec().unpack(for_other_side(words_), side);
  return codec().unpack(words_, side);
}

}  // namespace ktsim
