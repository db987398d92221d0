// Feeds the lanes at the sequencer's best pace.
#include "sc_models/core/lane_rehearsal.h"

#include "sc_models/core/vector_pipeline.h"

namespace ktsim {

using namespace vector_pipeline;

void LaneRehearsal::play(const KernelStep& step, const VectorState& state) {
  fetch_ = play_word(step, state, fetch_ + kFetchToExecute);
}

Cycle LaneRehearsal::play_word(const KernelStep& step, const VectorState& state, Cycle execute) {
  const VectorInstruction& word = step.instruction;
  if (word.is_alu()) execute = lanes_.configure(step, execute);
  if (step.fault != VectorFault::kNone || step.wedged) return execute + 1;
  if (word.is_alu())
    return lanes_.issue(step, lanes_.await_operands(step, execute + 1)) + kLastToFetch;
  switch (word.op) {
    case VectorOp::kSetVl:
    case VectorOp::kLoop: return execute + 1;
    case VectorOp::kSetI: return execute + kImmediateCycles + 1;
    case VectorOp::kBar: return execute + 2;
    case VectorOp::kFill:
    case VectorOp::kDrain: {
      const auto words = static_cast<Cycles>(state.descriptors[word.ad].length());
      return execute + kExecuteToWalk + kWalkToTransfer + (words - 1) * kReadCycles + kLastToFetch;
    }
    case VectorOp::kRed:
      if (word.kind < Reduction::kAny) return lanes_.reduce(step, execute + 1) + 1;
      return lanes_.await_predicate(step, tested_predicate(step, errata_), execute) + 1;
    // The rest leave the lanes empty, and then their own length makes no difference.
    default:
      return lanes_.await_empty(step, word.op == VectorOp::kHalt ? execute + 1 : execute) + 1;
  }
}

}  // namespace ktsim
