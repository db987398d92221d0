// Adds up the registers on each class of word's way.
#include "sc_models/core/vector_word_timing.h"

#include "sc_models/core/vector_pipeline.h"

namespace ktsim {

WordTimes time_word(VectorLanes& lanes, const KernelStep& step, Cycle execute,
                    const LaneStall& stalled) {
  using namespace vector_pipeline;
  const auto wait = [&](Cycle from, Cycle until) {
    if (until > from && stalled) stalled(from, until);
    return std::max(from, until);
  };
  const auto emptied = [&](Cycle from) { return wait(from, lanes.await_empty(step, from)); };
  const auto in = [](Cycle acts, Cycles more = 1) { return WordTimes{acts, acts + more}; };
  const bool faults = step.fault != VectorFault::kNone;
  switch (step.instruction.op_class()) {
    case OpClass::kAlu: {
      const Cycle gathered =
          wait(execute + (step.chain.depth - 1) * kGatherCycles, lanes.configure(step, execute));
      if (faults || step.wedged) return in(gathered + 1, 0);
      const Cycle first = wait(gathered + 1, lanes.await_operands(step, gathered + 1));
      return {first, lanes.issue(step, first) + kLastToFetch};
    }
    case OpClass::kMove: {
      if (faults) break;
      return in(emptied(execute) + kExecuteToWalk, step.result.chunks() * kReadCycles);
    }
    case OpClass::kReduce:
      if (faults) break;
      if (!reduction_row(step.instruction.kind).node)
        return in(wait(execute, lanes.await_predicate(step, step.tested_predicate(), execute)));
      return in(wait(execute + 1 + reduction_beats(step), lanes.reduce(step, execute + 1)));
    case OpClass::kLoad:
    case OpClass::kStore:
      if (faults) break;
      return in(emptied(execute) + kExecuteToWalk, 0);
    case OpClass::kFill:
    case OpClass::kDrain: return in(execute + kExecuteToWalk + kWalkToTransfer, 0);
    case OpClass::kSetLength:
    case OpClass::kLoop: break;
    case OpClass::kSetMode: return in(emptied(execute));
    case OpClass::kSetImmediate: return in(execute + kImmediateCycles);
    case OpClass::kBarrier: return in(execute + 1);
    case OpClass::kHalt: return in(emptied(execute + 1));
  }
  return in(execute + 1, 0);
}

Cycles cycles_before(const KernelStep& step, int index) {
  using namespace vector_pipeline;
  const OpClass op_class = step.instruction.op_class();
  // A store and a drain read their word first.
  const bool reads_first = op_class == OpClass::kStore || op_class == OpClass::kDrain;
  if (index == 0) return reads_first ? kReadCycles - 1 : 0;
  if (op_class == OpClass::kLoad) return kLoadWordCycles;
  if (op_class != OpClass::kStore) return index == step.words ? kLastToFetch : kReadCycles;
  return index == step.words || index % words_a_chunk(step.instruction.dt) != 0 ? 1 : kReadCycles;
}

Cycles LaneRehearsal::play(const KernelStep& step) {
  const Cycle began = fetch_;
  fetch_ = time_word(lanes_, step, fetch_ + vector_pipeline::kFetchToExecute, {}).next_fetch;
  if (step.words == 0 || step.fault != VectorFault::kNone) return fetch_ - began;
  for (int index = 0; index <= step.words; ++index) fetch_ = fetch_ + cycles_before(step, index);
  return fetch_ - began;
}

}  // namespace ktsim
