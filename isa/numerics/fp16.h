// IEEE conversions between fp16 and fp32, in integer code so that every host gives the same bits.
#pragma once

#include <array>
#include <cstdint>

#include "isa/base/word.h"
#include "isa/numerics/formats.h"

namespace ktsim::numerics {

inline constexpr std::uint16_t kFp16Sign = 0x8000;
inline constexpr std::uint16_t kFp16Infinity = 0x7C00;
inline constexpr std::uint16_t kFp16Largest = 0x7BFF;
inline constexpr float kFp16LargestValue = 65504.0F;

inline constexpr std::uint32_t kFp32Sign = 0x8000'0000;
inline constexpr std::uint32_t kFp32Infinity = 0x7F80'0000;
inline constexpr std::uint32_t kFp32QuietNan = 0x7FC0'0000;
inline constexpr int kFp32FractionBits = 23;
/// What an fp32's exponent field has above that of the fp16 of the same value.
inline constexpr int kFp16Rebias = 127 - 15;

/// A word, as the sixteen fp16 slots that it holds.
using Fp16Slots = std::array<std::uint16_t, kLanes>;

/// Exact, with subnormals and NaN payloads.
Lane widen_fp16(Fp16 value);

struct Narrowed {
  Fp16 value;
  bool saturated = false;  ///< A finite value would have rounded to infinity.
};

/// To nearest even, with subnormals. A finite value saturates at 65504, and a NaN becomes quiet.
Narrowed narrow_to_fp16(Lane lane);

void widen_fp16(const Word& word, Chunk& out);
/// Returns the elements that saturated.
LaneMask narrow_to_fp16(const Chunk& chunk, Word& out);

}  // namespace ktsim::numerics
