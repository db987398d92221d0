// A cluster's datapath as loops over the scalar definitions.
#include <bit>
#include <cmath>

#include "isa/numerics/accumulator.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/mxfp7.h"
#include "isa/numerics/plain.h"
#include "isa/numerics/pump.h"

namespace ktsim::numerics {
namespace {

void add_terms(SubTile& tile, const std::array<BlockProduct, kLanes>& products, bool overwrite) {
  for (std::size_t i = 0; i < kLanes; ++i) {
    const Accumulator held = overwrite ? Accumulator{} : to_accumulator(tile.values[i]);
    tile.values[i] = to_float(add_accumulators(held, round_term(products[i])));
  }
}

/// Accumulators lie end to end across the two raw words, so one of them straddles both.
struct RawField {
  Bits first;
  Bits second;
};

constexpr RawField raw_field(std::size_t element) {
  constexpr int kWordBits = 8 * kWordBytes;
  const int low = static_cast<int>(element) * Accumulator::kBits;
  const int high = low + Accumulator::kBits - 1;
  if (high < kWordBits) return {{high, low}, {}};
  if (low >= kWordBits) return {{}, {high - kWordBits, low - kWordBits}};
  return {{kWordBits - 1, low}, {high - kWordBits, 0}};
}

}  // namespace

void PlainMatrix::quantise(std::span<const std::byte> fp16, std::span<Entry> out) const {
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = quantise_entry(fp16.subspan(i * kFp16EntryBytes).first<kFp16EntryBytes>());
  }
}

void PlainMatrix::accumulate(const BlockRow& row) const {
  for (std::size_t h = 0; h < row.count; ++h) {
    add_terms(row.out[h], multiply_entries(*row.a, row.b[h * row.b_stride], row.anchor),
              row.overwrite);
  }
}

void PlainMatrix::accumulate_pair(const BlockRow& row, const PairedBlock& next) const {
  for (std::size_t h = 0; h < row.count; ++h) {
    auto products = multiply_entries(*row.a, row.b[h * row.b_stride], row.anchor);
    const auto partners = multiply_entries(*next.a, next.b[h * row.b_stride], row.anchor);
    for (std::size_t i = 0; i < kLanes; ++i) {
      products[i] = next.replaces ? larger_scale(products[i], partners[i])
                                  : merge_pair(products[i], partners[i], errata_);
    }
    add_terms(row.out[h], products, row.overwrite);
  }
}

void PlainMatrix::add(SubTile& into, const SubTile& addend) const {
  for (std::size_t i = 0; i < kLanes; ++i) {
    into.values[i] = to_float(
        add_accumulators(to_accumulator(into.values[i]), to_accumulator(addend.values[i])));
  }
}

LaneMask PlainMatrix::to_fp16(const SubTile& tile, Word& out) const {
  Fp16Slots slots{};
  unsigned saturated = 0;
  for (std::size_t i = 0; i < kLanes; ++i) {
    slots[i] = drain_to_fp16(to_accumulator(tile.values[i])).bits;
    if (std::abs(tile.values[i]) > kFp16LargestValue) saturated |= 1U << i;
  }
  out = std::bit_cast<Word>(slots);
  return static_cast<LaneMask>(saturated);
}

std::array<Word, 2> PlainMatrix::to_raw(const SubTile& tile) const {
  std::array<Word, 2> words{};
  for (std::size_t i = 0; i < kLanes; ++i) {
    const auto [first, second] = raw_field(i);
    const std::uint32_t bits = to_accumulator(tile.values[i]).bits;
    words[0].set(first, bits);
    words[1].set(second, bits >> first.width());
  }
  return words;
}

SubTile PlainMatrix::from_raw(const std::array<Word, 2>& words) const {
  SubTile tile;
  for (std::size_t i = 0; i < kLanes; ++i) {
    const auto [first, second] = raw_field(i);
    const std::uint64_t bits = words[0].get(first) | words[1].get(second) << first.width();
    tile.values[i] = to_float({static_cast<std::uint32_t>(bits)});
  }
  return tile;
}

}  // namespace ktsim::numerics
