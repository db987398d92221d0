// Everything that a vector core keeps from one RUN to the next, but for its L1.
#pragma once

#include <array>
#include <cstdint>

#include "isa/base/indexed.h"
#include "isa/flit/origin.h"
#include "isa/numerics/formats.h"
#include "isa/vector/instruction.h"
#include "isa/vector/walk.h"

namespace ktsim {

inline constexpr int kKernelWords = 512;
inline constexpr int kVectorL1Words = 512;
inline constexpr int kVectorRegisters = 16;
inline constexpr int kChunkLanes = kLanes;
inline constexpr int kRegisterChunks = 8;
inline constexpr int kMaxVectorLength = kRegisterChunks * kChunkLanes;
inline constexpr int kLongestTransfer = 256;   ///< The words that one VFILL or VDRAIN may move.
inline constexpr int kMostPasses = 0xFF'FFFF;  ///< A VLOOP's count is a scalar register.
inline constexpr LaneMask kAllLanes = 0xFFFF;
inline constexpr E8M15 kScalarOne{0x3F8000};

using VectorRegister = Indexed<Chunk, kRegisterChunks>;
using Predicate = Indexed<LaneMask, kRegisterChunks>;

/// The L1 word that an address of a walk, or a running index, names.
constexpr int l1_word(Address address) { return static_cast<int>(address.value % kVectorL1Words); }
constexpr int l1_word(int index) { return index % kVectorL1Words; }

/// The lanes of a chunk that hold the first `elements` elements of a register.
constexpr LaneMask lanes_below(int elements, int chunk) {
  return static_cast<LaneMask>((1U << std::clamp(elements - chunk * kChunkLanes, 0, kChunkLanes)) -
                               1);
}

/// Fields of earlier words that stay in the sequencer's registers, where errata pick them up.
struct Latches {
  int pr = 0;          ///< Of the last ALU or VRED word.
  int pm = 0;          ///< Of the last ALU word.
  int a_register = 0;  ///< With `a_chunk`, what the last beat read as operand `a`.
  int a_chunk = 0;
};

struct VectorState {
  Indexed<VectorRegister, kVectorRegisters> vectors{};
  Indexed<E8M15, kVectorRegisters> scalars{};
  Indexed<E8M15, 4> constants{{E8M15{}, kScalarOne, E8M15{0xBF8000}, E8M15{}}};
  Indexed<Predicate, 4> predicates{};
  Indexed<Descriptor, 8> descriptors{};
  Indexed<std::uint32_t, kKernelWords> kernel{};
  int length = kMaxVectorLength;
  Mode mode = Mode::kFlat;

  Origin origin;  ///< Of the command or the step that is running.
  int pc = 0;
  std::int64_t steps = 0;  ///< Of this RUN.
  int laps = 0;  ///< How often it has run off the end of the kernel's memory, loops aside.
  struct Loop {
    bool open = false;
    int top = 0;
    int end = 0;
    std::uint32_t passes_left = 0;
  } loop;

  Latches latches;
  /// A bit for each register that an ALU word in TREE mode has left busy for good.
  std::uint16_t wedged = 0;

  /// Only a VLOOP jumps, so each lap comes to every word. One lap more than the four modes allows
  /// for a VHALT that a chain takes in as one of its own words.
  [[nodiscard]] bool cannot_halt() const { return laps > 4; }
  [[nodiscard]] int chunks() const { return (length + kChunkLanes - 1) / kChunkLanes; }
  /// The lanes of a chunk that lie below the vector length.
  [[nodiscard]] LaneMask live_lanes(int chunk) const { return lanes_below(length, chunk); }
  /// The lanes of a chunk that predicate register `pr` lets through under mode `pm`.
  [[nodiscard]] LaneMask enabled_lanes(int pr, int pm, int chunk) const {
    if (pm == 0) return kAllLanes;
    return pm == 1 ? predicates[pr][chunk] : static_cast<LaneMask>(~predicates[pr][chunk]);
  }
};

}  // namespace ktsim
