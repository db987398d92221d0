// Seeded random programs that use every kind of instruction, on several meshes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "testbench/input/capture.h"

namespace ktsim::test {

/// As `gen::Options::reckless` has it.
enum class Care : std::uint8_t { kHazardFree, kReckless };

/// The last has two memory ports on different sides, and units on every edge.
inline constexpr std::array<std::string_view, 4> kRandomMeshes{
    "min", "2x2", "3x2", "xxx vec mat nul xxx / mag mat vec mat vec / xxx mat nul mag xxx"};

/// A hazard-free program has no more than this many instructions waiting at a unit that needs
/// read data, so a shorter instruction queue may deadlock it.
inline constexpr int kRandomQueueDepth = 16;

/// The most words that one of its shared fills sends to a cluster.
inline constexpr int kRandomSharedWords = 112;

/// Without a `map`, the seed chooses one of `kRandomMeshes`. The rest of the machine is the
/// default, and can be changed afterwards.
Capture random_program(std::uint64_t seed, Care care = Care::kHazardFree,
                       std::string_view map = {});

}  // namespace ktsim::test
