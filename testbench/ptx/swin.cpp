// Unpacks the operands into matrices, and multiplies them exactly.
#include "testbench/ptx/swin.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "isa/numerics/minifloat.h"

namespace ktsim::swin {
namespace {

using numerics::kBinary16;
using numerics::kFloatE4m3;
using Bytes = std::span<const std::byte>;

/// Each lane of a warp has 16 bytes of one.
constexpr std::size_t kFragmentBytes = 512;

constexpr double value_of(numerics::FloatFormat format, std::uint64_t bits) {
  return numerics::to_double(numerics::decode(format, bits));
}

constexpr auto kE4m3Values = [] {
  std::array<double, 256> values{};
  for (std::size_t bits = 0; bits < values.size(); ++bits)
    values[bits] = value_of(kFloatE4m3, bits);
  return values;
}();

Bytes part_of(Bytes all, std::size_t offset, std::size_t size, const char* what) {
  if (offset > all.size() || size > all.size() - offset)
    throw InputError(fmt::format("{} would be {} bytes from byte {}, but there are only {}", what,
                                 size, offset, all.size()));
  return all.subspan(offset, size);
}

/// `sums += a * transpose(b)`. A double holds any sum of e4m3 products and an f16 exactly.
template <std::size_t Rows, std::size_t Columns>
void multiply(std::array<std::array<std::uint16_t, Columns>, Rows>& sums, const Packed& a,
              const Packed& b, ptx::MmaMode mode) {
  // The instruction's first sixteen products are those of each lane's first word.
  const int steps = mode == ptx::MmaMode::kSplit16 ? 2 : 1;
  for (int step = 0; step < steps; ++step) {
    for (std::size_t row = 0; row < Rows; ++row) {
      for (std::size_t column = 0; column < Columns; ++column) {
        double sum = value_of(kBinary16, sums[row][column]);
        for (int k = 0; k < kChannels; ++k) {
          if (k / 8 % steps == step) sum += kE4m3Values[a[row][k]] * kE4m3Values[b[column][k]];
        }
        sums[row][column] = numerics::round_to(kBinary16, numerics::to_real(sum));
      }
    }
  }
}

/// Calls `put(group, word, channel, byte)` for each byte of a fragment. A lane has four words, and
/// `half_of(word)` says which half of the channels each is.
template <class HalfOf, class Put>
void for_each_byte(Bytes fragment, HalfOf half_of, Put put) {
  for (int at = 0; at < static_cast<int>(kFragmentBytes); ++at) {
    const int lane = at / 16;
    const int word = at / 4 % 4;
    put(lane / 4, word, channel_at(lane, half_of(word), at % 4),
        std::to_integer<std::uint8_t>(fragment[at]));
  }
}

Packed input_slice(Bytes patch, int slice) {
  Packed x{};
  for (int tile = 0; tile < kTokens / 16; ++tile) {
    for_each_byte(
        patch.subspan(kFragmentBytes * (3 * tile + slice)), [](int word) { return word / 2; },
        [&](int group, int word, int k, std::uint8_t value) {
          x[16 * tile + 8 * (word % 2) + group][k] = value;
        });
  }
  return x;
}

/// A row for each of its 32 outputs.
Packed weights_at(Bytes bytes) {
  Packed w{};
  for (int pair = 0; pair < kChannels / 16; ++pair) {
    for_each_byte(
        bytes.subspan(kFragmentBytes * pair), [](int word) { return word % 2; },
        [&](int group, int word, int k, std::uint8_t value) {
          w[16 * pair + 8 * (word / 2) + group][k] = value;
        });
  }
  return w;
}

Scores bias_at(Bytes bytes) {
  Scores bias{};
  for (int row = 0; row < kQueries; ++row) {
    for (int column = 0; column < kTokens; ++column) {
      const int lane = 4 * (row % 8) + column % 8 / 2;
      const std::size_t at = kFragmentBytes * (4 * (column / 16) + row / 16) + 16 * lane +
                             8 * (column / 8 % 2) + 4 * (row / 8 % 2) + 2 * (column % 2);
      bias[row][column] = std::to_integer<int>(bytes[at]) | std::to_integer<int>(bytes[at + 1])
                                                                << 8;
    }
  }
  return bias;
}

}  // namespace

Head encode(Bytes patch, Bytes weights, int head, ptx::MmaMode mode, const Layout& layout) {
  patch = part_of(patch, 0, kPatchBytes, "a patch");
  const std::size_t slab = layout.slab * head;
  Head result{};
  for (int phase = 0; phase < kProjections; ++phase) {
    if (phase >= 2) result.projections[phase] = result.projections[phase - 2];
    const Bytes own =
        part_of(weights, slab + layout.weights[phase], kChannels * kChannels, "a phase's weights");
    multiply(result.projections[phase], input_slice(patch, phase / 2), weights_at(own), mode);
  }
  for (int row = 0; row < kTokens; ++row) {
    std::ranges::transform(
        result.projections[4][row], result.packed[row].begin(), [](std::uint16_t bits) {
          return numerics::round_to(kFloatE4m3, numerics::decode(kBinary16, bits),
                                    numerics::Rounding::kNearestEven, true);
        });
  }
  result.scores = result.bias =
      bias_at(part_of(weights, slab + layout.bias, sizeof(Scores), "the bias"));
  multiply(result.scores, result.packed, result.packed, mode);
  return result;
}

}  // namespace ktsim::swin
