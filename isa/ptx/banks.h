// The banks of shared memory.
#pragma once

#include "isa/ptx/types.h"

namespace ktsim::ptx {

inline constexpr std::uint32_t kBanks = 32;
inline constexpr int kBankBytes = 4;
constexpr std::uint32_t bank_of(std::uint32_t address) { return address / kBankBytes % kBanks; }

/// The wavefronts beyond the first that a warp's access takes, over all its groups of lanes.
int bank_conflicts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet lanes, int bytes);

}  // namespace ktsim::ptx
