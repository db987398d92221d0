// The widths of the accelerator's sockets, in bits.
#pragma once

#include "isa/agent/registers.h"
#include "isa/mesh/memory.h"

namespace ktsim {

inline constexpr unsigned kControlBits = 8 * kRegisterBytes;
inline constexpr unsigned kDramBits = 8 * kBeatBytes;

}  // namespace ktsim
