// The registers that a vector core's sequencer passes on its way through a word.
#pragma once

#include "isa/base/cycle.h"

namespace ktsim::vector_pipeline {

/// The address register, the instruction RAM and the instruction register.
inline constexpr Cycles kFetchToExecute = 3;
/// Each further word of a chain is fetched and decoded.
inline constexpr Cycles kGatherCycles = kFetchToExecute + 1;
/// VSETI reads its value through the address register and the RAM.
inline constexpr Cycles kImmediateCycles = 2;
/// After the last beat or word, one more cycle finds that none is left.
inline constexpr Cycles kLastToFetch = 2;
/// The start strobe of the walk is a register, and the walk loads its descriptor a cycle later.
inline constexpr Cycles kExecuteToWalk = 2;
/// A walk's length comes out of a three-stage multiplier, and one more cycle checks it.
inline constexpr Cycles kWalkToTransfer = 4;
/// Address register, RAM, converter register, and the write to the register file.
inline constexpr Cycles kLoadWordCycles = 4;
/// Address register, RAM, and the cycle that uses the data. It is the same for L1 and registers.
inline constexpr Cycles kReadCycles = 3;

}  // namespace ktsim::vector_pipeline
