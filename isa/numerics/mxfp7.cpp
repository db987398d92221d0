// The MXFP7 quantiser and dot product.
#include "isa/numerics/mxfp7.h"

#include <algorithm>
#include <cstring>

#include "isa/numerics/fp16.h"

namespace ktsim::numerics {
namespace {

/// An fp16's magnitude, worth `significand * 2^(exponent - 25)`.
struct Magnitude {
  int exponent = 0;
  int significand = 0;
};

Magnitude magnitude_of(Fp16 value) {
  const int exponent = value.bits >> 10 & 0x1F;
  const int fraction = value.bits & 0x3FF;
  if (exponent == 0) return {1, fraction};
  return {exponent, 0x400 + fraction};
}

using Block = std::array<std::int16_t, kBlockLength>;

/// Blocks in element order, in which a compiler can vectorise their dot product.
std::array<Block, kEntryLanes> blocks_of(const Entry& entry) {
  std::array<Block, kEntryLanes> blocks{};
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      blocks[lane][k] = entry.values[Entry::index(lane, k)];
    }
  }
  return blocks;
}

}  // namespace

std::uint8_t choose_scale(Fp16 peak) {
  auto [exponent, significand] = magnitude_of(peak);
  if (significand == 0) return kZeroBlockScale;
  for (; significand < 0x400; significand *= 2) --exponent;

  // Rounding the scale up keeps the peak from clipping.
  constexpr int kStep = 2 * kLargestQuantum;
  int eighths = (significand + kStep - 1) / kStep;
  int field = exponent - 1;
  if (eighths >= 16) {
    eighths -= 8;
    ++field;
  }
  return static_cast<std::uint8_t>(std::max(field, 0) << 3 | (eighths - 8));
}

int quantise_element(Fp16 value, std::uint8_t scale) {
  const auto [exponent, significand] = magnitude_of(value);
  const std::int64_t product = std::int64_t{significand} * scale_reciprocal(scale_eighths(scale));
  const int shift = std::max(16 + scale_exponent(scale) - exponent, 0);
  const std::int64_t halves = product >> shift;
  const auto steps = static_cast<int>(std::min<std::int64_t>((halves + 1) / 2, kLargestQuantum));
  return (value.bits & kFp16Sign) != 0 ? -steps : steps;
}

Entry quantise_entry(std::span<const std::byte, kFp16EntryBytes> fp16) {
  Entry entry;
  for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
    std::array<std::uint16_t, kBlockLength> block{};
    std::memcpy(block.data(), &fp16[lane * sizeof block], sizeof block);
    std::uint16_t peak = 0;
    for (const std::uint16_t bits : block) peak = std::max<std::uint16_t>(peak, bits & 0x7FFF);
    entry.scales[lane] = choose_scale(Fp16{peak});
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      entry.values[Entry::index(lane, k)] =
          static_cast<std::int16_t>(quantise_element(Fp16{block[k]}, entry.scales[lane]));
    }
  }
  return entry;
}

std::array<BlockProduct, kLanes> multiply_entries(const Entry& a, const Entry& b, int anchor) {
  const auto rows = blocks_of(a);
  const auto columns = blocks_of(b);
  std::array<BlockProduct, kLanes> products{};
  for (std::size_t i = 0; i < kEntryLanes; ++i) {
    for (std::size_t j = 0; j < kEntryLanes; ++j) {
      std::int32_t dot = 0;
      for (std::size_t k = 0; k < kBlockLength; ++k) dot += rows[i][k] * columns[j][k];
      // The 6 divides out the two scales' eighths.
      products[i * kEntryLanes + j] = {
          dot * scale_eighths(a.scales[i]) * scale_eighths(b.scales[j]),
          scale_exponent(a.scales[i]) + scale_exponent(b.scales[j]) - anchor - 6};
    }
  }
  return products;
}

}  // namespace ktsim::numerics
