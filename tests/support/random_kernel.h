// The arithmetic in the middle of a random vector kernel.
#pragma once

#include "tests/support/instructions.h"
#include "tests/support/random.h"
#include "tests/support/random_program.h"

namespace ktsim::test {

/// The chooser of a random program.
struct Dice : Random {
  Care care{};

  /// Whether to take a precaution that the hardware needs.
  bool careful() { return care == Care::kHazardFree || !one_in(3); }
};

/// What a random kernel finds in place: words in L1, and two descriptors that walk them.
inline constexpr int kLinearWalk = 0;
inline constexpr int kStridedWalk = 1;
inline constexpr int kOperandWords = 16;
/// It works on the registers below this.
inline constexpr int kLiveRegisters = 6;

/// Starts and ends in FLAT mode, and may change the vector length.
Kernel random_arithmetic(Dice& dice);

}  // namespace ktsim::test
