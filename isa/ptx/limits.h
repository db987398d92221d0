// How large a PTX file and a launch may be. Each limit is well above what a GPU takes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ktsim::ptx {

// The text.
inline constexpr std::uint64_t kNewestMajorVersion = 9;
inline constexpr int kMaxScopeDepth = 64;
/// Of brackets and signs in an operand or an initialiser, and so of an array's dimensions too.
inline constexpr std::size_t kMaxTermDepth = 16;
inline constexpr std::size_t kMaxModifiers = 32;
inline constexpr std::uint64_t kMaxAlignment = 1 << 16;

// An entry with all that it calls.
inline constexpr std::size_t kMaxStatements = 1 << 20;
/// Over all of a function's branches, each of which may have a list.
inline constexpr std::size_t kMaxBranchTargets = 1 << 20;
/// For one array, and for the global and constant variables together.
inline constexpr std::uint64_t kMaxVariableBytes = 512 << 20;

// A thread, with all the calls that it is in.
inline constexpr std::size_t kMaxCallDepth = 1024;
/// Only those that a statement uses count, and so does each different constant.
inline constexpr std::size_t kMaxRegisters = 1 << 18;
inline constexpr std::uint64_t kMaxLocalBytes = 512 << 10;

// A launch.
/// Of the blocks that wait for each other. An H100 holds 270,336.
inline constexpr std::uint64_t kMaxResidentThreads = 1 << 19;
/// Past it `malloc` returns null, as a GPU's does past 8 MiB unless its host allows more.
inline constexpr std::uint64_t kMaxHeapBytes = 256 << 20;
inline constexpr std::size_t kMaxOutputBytes = 16 << 20;
inline constexpr std::uint64_t kMaxBlockThreads = 1024;
inline constexpr std::uint64_t kMaxBlocks = 1 << 30;
inline constexpr std::uint64_t kMaxSharedBytes = 1 << 20;

}  // namespace ktsim::ptx
