// The mover's registers: their offsets and their fields.
#pragma once

#include <cstdint>

#include "isa/agent/registers.h"

namespace ktsim {

inline constexpr Register kMoverControl = Register::kCommands;
inline constexpr Register kMoverWalker = Register::kCommands + 2;
inline constexpr Register kMoverDimension = Register::kCommands + 3;
/// Writing it commits the dimension.
inline constexpr Register kMoverAxisStep = Register::kCommands + 4;
inline constexpr Register kMoverAxis = Register::kCommands + 5;
inline constexpr Register kMoverIndices = Register::kCommands + 6;
inline constexpr Register kMoverSeed = Register::kCommands + 7;
inline constexpr Register kMoverFillValue = Register::kCommands + 8;
inline constexpr Register kMoverRows = Register::kCommands + 10;

/// The hardware lacks a transpose, and takes the modes after these for a copy.
enum class MoverMode : std::uint8_t { kCopy, kTranspose, kGather, kGenerate, kFill };

enum class MoverFault : std::uint8_t {
  kNone = 0,
  kIndexCount = 1,
  kMode = 4,
  kWidth = 5,
  kAlignment = 6
};

struct MoverControl {
  MoverMode mode{};
  int width = 1;  ///< The fill value has `2^width` bytes.
  bool merge_writes = false;
  int burst_cap = 0;  ///< A burst has at most `2^(burst_cap - 1)` words. 0 means a page.
  bool go = false;

  static constexpr auto fields() {
    using C = MoverControl;
    return std::tuple{
        field("mode", &C::mode, 2, 0),
        field("width", &C::width, 4, 3),
        field("merge_writes", &C::merge_writes, 11),
        field("burst_cap", &C::burst_cap, 15, 13),
        field("go", &C::go, 16),
    };
  }
};

struct MoverWalker {
  bool destination = false;
  Address base;
  std::size_t dimensions = 1;

  static constexpr auto fields() {
    return std::tuple{
        field("destination", &MoverWalker::destination, 0),
        field("base", &MoverWalker::base, 43, 4),
        field("dimensions", &MoverWalker::dimensions, 46, 44),
    };
  }
};

struct MoverDimension {
  bool destination = false;
  std::size_t dimension = 0;
  int count = 1;            ///< 0 means 1.
  std::int32_t stride = 0;  ///< In bytes.

  static constexpr auto fields() {
    using D = MoverDimension;
    return std::tuple{
        field("destination", &D::destination, 0),
        field("dimension", &D::dimension, 3, 1),
        field("count", &D::count, 19, 4),
        field("stride", &D::stride, 51, 20).as(Notation::kSigned),
    };
  }
};

struct MoverAxisStep {
  std::size_t axis = 0;  ///< 1 or 2. With any other, the dimension moves along none.
  int step = 0;

  static constexpr auto fields() {
    return std::tuple{
        field("axis", &MoverAxisStep::axis, 1, 0),
        field("step", &MoverAxisStep::step, 17, 2).as(Notation::kSigned),
    };
  }
};

struct MoverAxis {
  bool destination = false;
  std::size_t axis = 0;  ///< From 0.
  int base = 0;
  int extent = 0;  ///< 0 means no limit.

  static constexpr auto fields() {
    using A = MoverAxis;
    return std::tuple{
        field("destination", &A::destination, 0),
        field("axis", &A::axis, 1),
        field("base", &A::base, 17, 2).as(Notation::kSigned),
        field("extent", &A::extent, 33, 18),
    };
  }
};

struct MoverIndices {
  Address address;
  std::size_t count = 0;

  static constexpr auto fields() {
    return std::tuple{
        field("address", &MoverIndices::address, 39, 0),
        field("count", &MoverIndices::count, 55, 40),
    };
  }
};

struct MoverRows {
  std::uint32_t pitch = 0;  ///< In bytes.
  std::uint16_t words = 1;

  static constexpr auto fields() {
    return std::tuple{
        field("pitch", &MoverRows::pitch, 31, 0),
        field("words", &MoverRows::words, 47, 32),
    };
  }
};

struct MoverStatus {
  bool busy = false;
  MoverFault fault{};
  std::uint16_t port_writes = 0;  ///< The bursts of the memory ports, not the mover's.
  std::uint16_t port_reads = 0;
  std::uint32_t moves = 0;  ///< Those that have ended without a fault.

  constexpr void count_port_bursts(std::size_t reads, std::size_t writes) {
    port_reads = static_cast<std::uint16_t>(port_reads + reads);
    port_writes = static_cast<std::uint16_t>(port_writes + writes);
  }

  static constexpr auto fields() {
    using S = MoverStatus;
    return std::tuple{
        field("busy", &S::busy, 0),
        field("fault", &S::fault, 7, 4),
        field("port_writes", &S::port_writes, 23, 8),
        field("port_reads", &S::port_reads, 39, 24),
        field("moves", &S::moves, 63, 40),
    };
  }
};

constexpr bool is_mover_command(Register offset) {
  return offset >= Register::kCommands && offset < Register::kInterlinkCommands;
}
constexpr bool is_command(Register offset) {
  return index_in(offset, Register::kCommands, kCommandRegisters).has_value();
}
constexpr bool is_auxiliary_status(Register offset) {
  return offset >= Register::kMoverStatus && offset < Register::kTxFlit;
}

}  // namespace ktsim
