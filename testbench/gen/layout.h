// Where one random kernel keeps things, so that over many kernels every register gets each role.
#pragma once

#include <array>
#include <numeric>

#include "isa/vector/state.h"
#include "testbench/io/random.h"

namespace ktsim::gen {

inline constexpr int kLiveRegisters = 5;
inline constexpr int kOperandWords = 16;
inline constexpr int kResultWords = kLiveRegisters * kRegisterChunks;
/// The sub-tiles of the largest random product fit.
inline constexpr int kInboxWords = 200;

/// What a descriptor is for. The first three walk L1.
enum class Role : std::uint8_t {
  kLinear,
  kStrided,
  kInbox,
  kInput,
  kOutput,
  kPeer,
  kPassed,
  kSpare
};

struct Layout {
  explicit Layout(Random& dice)
      : origin(dice.one_in(2) ? 0 : dice.below(kVectorL1Words / 2)),
        operands(dice.one_in(4) ? 0 : dice.between(0, 128 - kOperandWords)),
        results(dice.between(128, 256 - kResultWords)),
        inbox(dice.between(256, kVectorL1Words - kInboxWords)) {
    std::iota(registers.begin(), registers.end(), 0);
    std::iota(descriptors.begin(), descriptors.end(), 0);
    dice.shuffle(registers);
    dice.shuffle(descriptors);
  }

  [[nodiscard]] int ad(Role role) const { return descriptors[static_cast<int>(role)]; }
  /// A scalar register for lengths and counts, which the arithmetic leaves alone.
  [[nodiscard]] int spare() const { return registers[kLiveRegisters]; }

  int origin;  ///< The base of the L1 walks. A VLD's or VST's `off` counts from here.
  // The first L1 word of each of three areas.
  int operands;
  int results;
  int inbox;
  Indexed<int, kVectorRegisters> registers{};  ///< The first `kLiveRegisters` are worked on.
  Indexed<int, 8> descriptors{};
};

}  // namespace ktsim::gen
