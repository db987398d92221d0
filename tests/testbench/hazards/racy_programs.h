// Random programs with so few hazards that no finding can stand in for one that is missed.
#pragma once

#include <cstdint>

#include "testbench/input/capture.h"

namespace ktsim::test {

/// A hazard-free random program with one precaution taken out.
Capture program_with_one_lapse(std::uint64_t seed);

/// A round of a few random instructions, on a few units that all use the same few words. All that
/// they can read is written beforehand, and all that they can write is read afterwards.
Capture scramble(std::uint64_t seed);

}  // namespace ktsim::test
