// A step of a kernel, with all that it touches. Both modes and the hazard checks work from it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/mesh/memory.h"
#include "isa/vector/instruction.h"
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

  friend bool operator==(const Stage&, const Stage&) = default;
};

/// The ALU words that pass through the lanes together: one in FLAT, two in D2, else four.
struct Chain {
  Indexed<Stage, kLongestChain> stages{};
  int depth = 0;
  std::array<int, 3> operands{};  ///< The first word's `va`, `vb` and `vc`.
  int vd = 0;                     ///< The last word's, even if that is a compare.
  bool discarded = false;         ///< In TREE mode nothing is written back.

  /// A bit for each register that the scoreboard checks, whatever the selectors say.
  [[nodiscard]] unsigned named_registers() const {
    return 1U << operands[0] | 1U << operands[1] | 1U << operands[2] | 1U << vd;
  }
};

/// How one result in the registers comes from others, with the errata applied. An element of a
/// vector or a predicate comes from the same element of each source. A scalar comes from all.
struct Flow {
  enum class File : std::uint8_t { kNone, kVector, kScalar, kPredicate };
  struct ChunkPlace {
    int vector = 0;
    int chunk = 0;
  };

  File file = File::kNone;
  int target = 0;
  int elements = 0;  ///< Those that take part, from the first on.
  // The sources, a bit for each register.
  unsigned vectors = 0;
  unsigned scalars = 0;
  unsigned predicates = 0;
  int pr = 0;  ///< With `pm`, which elements are written. The others keep their values.
  int pm = 0;
  int rotation = 0;  ///< An element comes from the lane this far up in its chunk.
  /// If it is set, each chunk comes from the one before, and the first from here.
  std::optional<ChunkPlace> lag{};
  bool through_fp16 = false;

  [[nodiscard]] bool reads(int vector) const { return (vectors >> vector & 1) != 0; }
  [[nodiscard]] int chunks() const { return (elements + kChunkLanes - 1) / kChunkLanes; }
  [[nodiscard]] LaneMask lanes(int chunk) const { return lanes_below(elements, chunk); }
  [[nodiscard]] LaneMask written_lanes(const VectorState& state, int chunk) const {
    return lanes(chunk) & state.enabled_lanes(pr, pm, chunk);
  }
};

/// An erratum that makes a step do something else than its word says.
enum class StepErratum : std::uint8_t {
  kNone,
  kStoreDropsLowHalf,
  kConvertLags,
  kShuffleNotPredicated,
  kStaleSelect,
  kStaleMask,
};

/// The next thing that a kernel does.
struct KernelStep {
  Origin origin;
  VectorInstruction instruction;
  int chunks = 0;
  VectorFault fault = VectorFault::kNone;
  bool wedged = false;  ///< The chain names a register that stays busy, so it never issues.
  StepErratum erratum = StepErratum::kNone;
  Chain chain;    ///< For an ALU word. After a fault, the words up to the faulty one.
  Flow result;    ///< Of any word that stays within the registers.
  Flow leaves;    ///< What an EXPSUM writes besides.
  int words = 0;  ///< Those that it moves into or out of L1.

  /// The predicate register that an ANY or ALL reads.
  [[nodiscard]] int tested_predicate() const { return std::countr_zero(result.predicates); }
};

/// The L1 words that hold one chunk: one of fp16, two of fp32.
constexpr int words_a_chunk(DataType type) { return type == DataType::kFp32 ? 2 : 1; }

/// One word of a VLD, VST, VFILL or VDRAIN.
struct WordMove {
  int index = 0;
  Address address;  ///< As the walk gives it: a byte of memory, or for VLD and VST a word of L1.
  int l1 = 0;       ///< The L1 word that is read or written.
  int meant = 0;    ///< The one that the program names. Only an erratum makes them differ.
  int chunk = 0;    ///< Of the register that is loaded or stored,
  int part = 0;     ///< and which of its words this is.
  bool ends_chunk = true;
};

/// Gives those words in order.
class WordMoves {
 public:
  WordMoves() = default;
  /// The step's class is one of those four, and it has no fault.
  WordMoves(const KernelStep& step, const VectorState& state)
      : count_(step.words), drops_low_half_(step.erratum == StepErratum::kStoreDropsLowHalf) {
    const VectorInstruction& word = step.instruction;
    walks_l1_ = word.op_class() == OpClass::kLoad || word.op_class() == OpClass::kStore;
    walk_ = Walk(state.descriptors[word.ad], walks_l1_ ? word.off : 0);
    first_ = word.l1;
    wide_ = walks_l1_ && words_a_chunk(word.dt) == 2;
  }

  [[nodiscard]] int taken() const { return taken_; }
  [[nodiscard]] bool done() const { return taken_ == count_; }

  /// The second word of an fp32 store follows at once, before the walk has stepped, and so
  /// overwrites the first, unless it is `held_up`. The step is not lost: the next chunk shows it.
  [[gnu::always_inline]] WordMove take(bool held_up = false) {
    const int index = taken_++;
    const Address address = walk_.take();
    const int meant = walks_l1_ ? l1_word(address) : l1_word(first_ + index);
    const int part = wide_ ? index % 2 : 0;
    if (part == 0 || !drops_low_half_ || held_up) last_ = meant;
    return {index, address, last_, meant, wide_ ? index / 2 : index, part, !wide_ || part == 1};
  }

  template <class Visit>
  void for_each(Visit visit) {
    if (taken_ == 0 && walks_l1_ && !wide_ && walk_.run_of(1) >= count_) {
      for (Address address = walk_.address(); taken_ < count_; ++taken_, address = address + 1)
        visit(WordMove{taken_, address, l1_word(address), l1_word(address), taken_});
    }
    while (!done()) visit(take());
  }
  /// For a VFILL or a VDRAIN. Calls `visit(first, words)` for each run of words that follow one
  /// another in L1, and within a page of memory.
  template <class Visit>
  void for_each_run(Visit visit) {
    constexpr std::uint64_t kPageWords = SparseMemory::kPageBytes / kWordBytes;
    while (!done()) {
      const auto in_page =
          static_cast<int>(kPageWords - walk_.address().value / kWordBytes % kPageWords);
      const int words = std::min({walk_.run_of(kWordBytes), count_ - taken_, in_page,
                                  kVectorL1Words - l1_word(first_ + taken_)});
      const WordMove first{taken_, walk_.address(), l1_word(first_ + taken_)};
      walk_.skip(words - 1);
      walk_.step();
      taken_ += words;
      visit(first, words);
    }
  }

 private:
  Walk walk_;
  int count_ = 0;
  int taken_ = 0;
  int first_ = 0;
  int last_ = 0;
  bool walks_l1_ = false;
  bool wide_ = false;
  bool drops_low_half_ = false;
};

}  // namespace ktsim
