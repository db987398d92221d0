// What each kernel word does to a vector core's registers.
#pragma once

#include <array>
#include <span>

#include "isa/machine/context.h"
#include "isa/vector/sequencer.h"
#include "isa/vector/state.h"

namespace ktsim {

using ChunkWords = std::array<Word, 2>;

class VectorDatapath {
 public:
  VectorDatapath(const Context& context, NodeId node) : context_(context), node_(node) {}

  [[nodiscard]] VectorState& state() { return state_; }
  [[nodiscard]] const VectorState& state() const { return state_; }

  /// Announces a step that `next_step` has given, and attributes the writes that follow to it.
  void begin(const KernelStep& step, Cycle cycle);
  /// Says whose the writes that follow are, and when they happen. Only observers use it.
  void attribute(const Origin& origin, Cycle cycle) {
    writer_ = origin;
    written_ = cycle;
  }

  /// A whole chain at once, in program order.
  void run_chain(const KernelStep& step);

  /// The vector operands of a chain's first word, from one chunk on.
  [[nodiscard]] std::array<Operand, 3> operands_of(const Chain& chain, int chunk) const;
  /// Whose chunks a stage works on, from which one on.
  struct Work {
    Origin origin;
    int chunk = 0;
  };
  /// Passes chunks through one stage. `values` holds what the stage before it gave, and gets the
  /// result. If the stage is a compare, `compared` gets the outcome for each chunk, and else zero.
  void run_stage(const Stage& stage, const Work& work, std::array<Operand, 3> vectors,
                 std::span<Chunk> values, std::span<LaneMask> compared) const;
  void write_lanes(int vd, int chunk, const Chunk& value, LaneMask lanes);
  void write_predicate(int pr, int chunk, LaneMask value, LaneMask lanes);

  /// One word of a VLD. The register gets a chunk with its last word.
  void load(const VectorInstruction& word, const WordMove& move, const Word& value);
  /// One word of a VST.
  const Word& store(const VectorInstruction& word, const WordMove& move, Cycle cycle);

  /// A word of the class `kMove`.
  void move(const Flow& flow, Cycle cycle);
  /// VRED.
  void reduce(const KernelStep& step);

 private:
  void report_exp2_wraps(const Work& work, Operand operand, std::size_t chunks) const;
  void write_scalar(int index, E8M15 value);
  template <class Value>
  void report(ValueWritten::Place place, int index, int part, const Value& value,
              LaneMask lanes = kAllLanes) const {
    context_.emit_value(written_, node_, writer_, place, index, part, value, lanes);
  }
  [[nodiscard]] bool test_predicate(const KernelStep& step) const;

  const Context& context_;
  NodeId node_;
  VectorState state_;
  ChunkWords chunk_words_;  ///< Of the chunk that is being loaded or stored.
  VectorRegister scratch_;
  mutable std::array<Chunk, 3> constants_;  ///< The operands of a stage that are no vectors.
  Origin writer_;
  Cycle written_ = kNever;
};

}  // namespace ktsim
