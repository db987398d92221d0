// A vector core's control flow: commands, fetch, loops, chains, faults and the scalar words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/numerics/arithmetic.h"
#include "isa/vector/command.h"
#include "isa/vector/state.h"

namespace ktsim {

/// Each ends the RUN, and is its completion's argument.
enum class VectorFault : std::uint8_t {
  kNone,
  kDataType,
  kVectorInChain,
  kChainAtHead,
  kReductionOutsideTree,
  kTransferTooLong,
  kNestedLoop,
  kVectorLength,
  kPartialChunk,
  kBadBurst,
};

/// What went wrong, as a clause.
std::string_view describe(VectorFault fault);

inline constexpr int kLongestChain = 4;

/// One ALU word, with its scalar and constant operands read.
struct Stage {
  LaneOp op{};
  std::array<Source, 3> sources{};
  std::array<Lane, 3> constants{};

  /// Whether the opcode has a use for operand 0 (`a`), 1 or 2.
  [[nodiscard]] bool uses(std::size_t operand) const;
  friend bool operator==(const Stage&, const Stage&) = default;
};

/// The ALU words that pass through the lanes together: one in FLAT, two in D2, else four.
struct Chain {
  Indexed<Stage, kLongestChain> stages{};
  int depth = 0;
  std::array<int, 3> operands{};  ///< The first word's `va`, `vb` and `vc`.
  int vd = 0;                     ///< With what follows, from the last word.
  int pr = 0;
  int pm = 0;
  bool compares = false;
  bool discarded = false;  ///< In TREE mode nothing is written back.

  [[nodiscard]] bool is_predicated() const { return pm != 0 && !compares; }
  /// True if the result depends on that vector register.
  [[nodiscard]] bool reads(int vector) const;
  /// A bit for each register that the scoreboard checks, whatever the selectors say.
  [[nodiscard]] unsigned named_registers() const {
    return 1U << operands[0] | 1U << operands[1] | 1U << operands[2] | 1U << vd;
  }
};

/// The next thing that a kernel does.
struct KernelStep {
  Origin origin;
  VectorInstruction instruction;
  int chunks = 0;
  VectorFault fault = VectorFault::kNone;
  Chain chain;          ///< For an ALU word. After a fault, the words up to the faulty one.
  Latches latches;      ///< As the step found them.
  bool wedged = false;  ///< The chain names a register that stays busy, so it never issues.
};

/// The predicate register that an ANY or ALL reads.
inline int tested_predicate(const KernelStep& step, const Errata& errata) {
  return errata.any_all_stale_select ? step.latches.pr : step.instruction.pr;
}

/// IMEM and DESC take effect; RUN makes the kernel ready for its first step.
void apply_command(VectorState& state, const VectorCommand& command, const Origin& origin);

/// Fetches the next step. VSETVL, VSETMODE, VSETI and VLOOP are done when this returns; the caller
/// performs the others, at the time that it chooses, unless the step has a fault.
KernelStep next_step(VectorState& state);

}  // namespace ktsim
