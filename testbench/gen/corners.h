// Operands that put a rounding on one of its corners.
#pragma once

#include <cstdint>

#include "testbench/io/random.h"

namespace ktsim::gen {

/// Two E8M15 values.
struct OperandPair {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

/// The operand of a VSETI: either sign, and a magnitude from 1/8 to 4.
std::uint32_t random_scalar(Random& dice);

/// Their sum is a tie or next to one, carries into the exponent, cancels, or leaves the range.
OperandPair corner_terms(Random& dice);
/// Their product is a tie, or carries.
OperandPair corner_factors(Random& dice);
/// As fp16 it is a tie, carries, is subnormal, or is too large.
std::uint32_t corner_of_fp16(Random& dice);

}  // namespace ktsim::gen
