// Lays the encoder's stages out as the lanes of a warp hold them.
#include <fmt/format.h>

#include "isa/base/error.h"
#include "testbench/ptx/swin.h"

namespace ktsim::swin {
namespace {

using Dump = std::vector<std::byte>;

template <class Value>
void append(Dump& dump, const Value& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  dump.insert(dump.end(), bytes.begin(), bytes.end());
}

/// Tiles of 16 by 8 in row-major order, each in two registers of two neighbouring columns.
template <class Accumulators>
void append_tiles(Dump& dump, const Accumulators& matrix, int lane) {
  for (std::size_t top = lane / 4; top < matrix.size(); top += 16) {
    for (std::size_t left = 2 * (lane % 4); left < matrix[0].size(); left += 8) {
      for (const std::size_t row : {top, top + 8})
        append(dump, std::array{matrix[row][left], matrix[row][left + 1]});
    }
  }
}

void append_word(Dump& dump, const Packed& packed, int row, int lane, int word) {
  for (int byte = 0; byte < 4; ++byte) append(dump, packed[row][channel_at(lane, word, byte)]);
}

void append_lane(std::map<std::string, Dump>& dumps, const Head& head, int lane) {
  for (int phase = 0; phase < kProjections; ++phase)
    append_tiles(dumps[fmt::format("phase{}", phase + 1)], head.projections[phase], lane);
  for (int top = lane / 4; top < kQueries; top += 16) {
    for (int index = 0; index < 4; ++index)
      append_word(dumps["queries"], head.packed, top + 8 * (index % 2), lane, index / 2);
  }
  for (int row = lane / 4; row < kTokens; row += 8) {
    for (const int word : {0, 1}) append_word(dumps["keys"], head.packed, row, lane, word);
  }
  append_tiles(dumps["bias"], head.bias, lane);
  append_tiles(dumps["phase7"], head.scores, lane);
}

}  // namespace

std::map<std::string, Dump> dump_stages(std::span<const std::byte> input,
                                        std::span<const std::byte> weights, ptx::MmaMode mode,
                                        const Layout& layout) {
  if (input.empty() || input.size() % kPatchBytes != 0)
    throw InputError(fmt::format("the input has {} bytes, which is not whole patches of {}",
                                 input.size(), kPatchBytes));
  std::map<std::string, Dump> dumps;
  for (; !input.empty(); input = input.subspan(kPatchBytes)) {
    for (int index = 0; index < kHeads; ++index) {
      const Head head = encode(input, weights, index, mode, layout);
      for (int lane = 0; lane < ptx::kWarpSize; ++lane) append_lane(dumps, head, lane);
      append(dumps["scores"], head.scores);
    }
  }
  return dumps;
}

}  // namespace ktsim::swin
