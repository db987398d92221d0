// Phases 1 to 7 of a Swin attention encoder, in plain C++: six chained e4m3 projections with f16
// accumulators, the repacking to e4m3, and the scores with their bias.
#pragma once

#include <map>

#include "isa/ptx/launch.h"

namespace ktsim::swin {

inline constexpr int kHeads = 4;
inline constexpr int kTokens = 96;
inline constexpr int kQueries = 64;
inline constexpr int kChannels = 32;  ///< Of one head, and of one slice of the input.
inline constexpr int kProjections = 6;
inline constexpr std::size_t kPatchBytes = 3 * kTokens * kChannels;

/// Where things are in the image of the weights, in bytes.
struct Layout {
  std::size_t slab = 21504;  ///< From one head to the next.
  std::array<std::size_t, kProjections> weights{192, 3264, 1216, 4288, 2240, 5312};  ///< By phase.
  std::size_t bias = 6336;
};

template <class Element, int Rows, int Columns>
using Matrix = std::array<std::array<Element, Columns>, Rows>;
/// The elements are the bits of f16 and of e4m3 values.
using Projection = Matrix<std::uint16_t, kTokens, kChannels>;
using Packed = Matrix<std::uint8_t, kTokens, kChannels>;
using Scores = Matrix<std::uint16_t, kQueries, kTokens>;

struct Head {
  /// Phases 1, 3 and 5 build the queries and keys, and 2, 4 and 6 the values.
  std::array<Projection, kProjections> projections;
  Packed packed;
  Scores bias;
  Scores scores;
};

/// `patch` holds one block's input as A fragments. Throws `InputError` if either is too short.
Head encode(std::span<const std::byte> patch, std::span<const std::byte> weights, int head,
            ptx::MmaMode mode = ptx::MmaMode::kExact, const Layout& layout = {});

/// Each stage of every patch in `input` by name, in the order of a warp's registers.
std::map<std::string, std::vector<std::byte>> dump_stages(std::span<const std::byte> input,
                                                          std::span<const std::byte> weights,
                                                          ptx::MmaMode mode = ptx::MmaMode::kExact,
                                                          const Layout& layout = {});

/// The channel in byte `byte` of word `word`, 0 or 1, that a lane holds of one row. With channels
/// numbered so, an accumulator packs into the next operand with no exchange between lanes.
constexpr int channel_at(int lane, int word, int byte) {
  return 8 * word + 2 * (lane % 4) + byte % 2 + 16 * (byte / 2);
}

}  // namespace ktsim::swin
