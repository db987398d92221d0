// The cycles that each word of a vector kernel takes.
#include "sc_models/core/vector_pipeline.h"
#include "sc_models/core/vector_timing.h"

namespace ktsim {

using namespace vector_pipeline;

Cycle VectorTiming::stall(Cycle from, Cycle until) {
  if (until <= from) return from;
  note(Activity::kWaitsForResults, from);
  note(Activity::kBusy, until);
  return until;
}

bool VectorTiming::reached(Cycle cycle, Cycle until, Activity otherwise) {
  agenda().at(until);
  note(until <= cycle ? Activity::kBusy : otherwise, cycle);
  return until <= cycle;
}

void VectorTiming::fetch(Cycle cycle) {
  if (burst_fault_from_ <= cycle) {
    // A burst that goes wrong in the very cycle of the report raises the flag again.
    burst_fault_from_ = last_burst_fault_ > cycle ? cycle + 1 : kNever;
    end_kernel(VectorFault::kBadBurst, cycle + 1);
    return;
  }
  VectorState& state = datapath_.state();
  if (state.steps >= context().step_limit()) {
    enter(State::kStuck, cycle);
    return;
  }
  step_ = next_step(state);
  const VectorInstruction& word = step_.instruction;
  const Cycle execute = cycle + kFetchToExecute;
  datapath_.begin(step_, execute);

  if (word.is_alu()) {
    run_chain(execute);
  } else if (word.op == VectorOp::kFill) {
    sender_.set_route(word, step_.origin, execute + 1);
    enter(State::kFillWait, execute);
  } else if (word.op == VectorOp::kDrain) {
    sender_.set_route(word, step_.origin, execute + 1);
    begin_transfer(execute);
  } else if (step_.fault != VectorFault::kNone) {
    end_kernel(step_.fault, execute + 1);
  } else {
    switch (word.op) {
      case VectorOp::kRed: run_reduction(execute); break;
      case VectorOp::kSetVl:
      case VectorOp::kLoop: enter(State::kFetch, execute + 1); break;
      case VectorOp::kSetI: enter(State::kFetch, execute + kImmediateCycles + 1); break;
      case VectorOp::kSetMode:
        enter(State::kFetch, stall(execute, lanes_.await_empty(step_, execute)) + 1);
        break;
      case VectorOp::kBar: enter(State::kBarrier, execute + 1); break;
      case VectorOp::kHalt:
        enter(State::kHalt, stall(execute + 1, lanes_.await_empty(step_, execute + 1)));
        break;
      default: run_move(execute); break;
    }
  }
}

void VectorTiming::run_chain(Cycle execute) {
  const Chain& chain = step_.chain;
  const Cycle gathered =
      stall(execute + (chain.depth - 1) * kGatherCycles, lanes_.configure(step_, execute));
  if (step_.fault != VectorFault::kNone) {
    end_kernel(step_.fault, gathered + 1);
  } else if (step_.wedged) {
    note(Activity::kWaitsForResults, gathered + 1);
    enter(State::kStuck, gathered);
  } else {
    const Cycle first = stall(gathered + 1, lanes_.await_operands(step_, gathered + 1));
    enter(State::kFetch, lanes_.issue(step_, first) + kLastToFetch);
  }
}

void VectorTiming::run_reduction(Cycle execute) {
  const VectorInstruction& word = step_.instruction;
  Cycle done;
  if (word.kind >= Reduction::kAny) {
    const int pr = tested_predicate(step_, context().errata());
    done = stall(execute, lanes_.await_predicate(step_, pr, execute));
  } else {
    done = stall(execute + 1 + reduction_beats(step_), lanes_.reduce(step_, execute + 1));
  }
  datapath_.attribute(step_.origin, done);
  datapath_.reduce(step_);
  enter(State::kFetch, done + 1);
}

void VectorTiming::run_move(Cycle execute) {
  const VectorInstruction& word = step_.instruction;
  const VectorState& state = datapath_.state();
  const Cycle first = stall(execute, lanes_.await_empty(step_, execute)) + kExecuteToWalk;
  if (word.op != VectorOp::kLd && word.op != VectorOp::kSt) {
    datapath_.attribute(step_.origin, first);
    datapath_.move(step_, first);
    enter(State::kFetch, first + (broadcasts_to_scalar(word) ? 1 : state.chunks()) * kReadCycles);
    return;
  }
  walk_ = Walk(state.descriptors[word.ad], word.off);
  moved_ = 0;
  words_ = state.chunks() * words_a_chunk(word.dt);
  if (word.op == VectorOp::kLd) {
    enter(State::kLoad, first);
  } else {
    enter(State::kStore, first + (kReadCycles - 1));
  }
}

void VectorTiming::load(Cycle cycle) {
  const int per_chunk = words_a_chunk(step_.instruction.dt);
  const int part = moved_ % per_chunk;
  chunk_words_[static_cast<std::size_t>(part)] =
      l1_.read(l1_word(walk_.take()), cycle + 1, BankUse::kLoad, step_.origin);
  datapath_.attribute(step_.origin, cycle + kLoadWordCycles);
  if (part + 1 == per_chunk) datapath_.load(step_.instruction, moved_ / per_chunk, chunk_words_);
  enter(++moved_ == words_ ? State::kFetch : State::kLoad, cycle + kLoadWordCycles);
}

void VectorTiming::store(Cycle cycle) {
  if (!reached(cycle, l1_.may_store(cycle) ? cycle : cycle + 1, Activity::kWaitsForBank)) return;
  // The second word of an fp32 chunk follows at once, before the walk has stepped, and so
  // overwrites the first. The step is not lost: it shows in the next chunk's address.
  const bool stale = cycle < walk_steps_at_ && context().errata().fp32_store_drops_low_half;
  const int next = l1_word(walk_.take());
  stored_word_ = stale ? stored_word_ : next;
  walk_steps_at_ = cycle + kWalkStepDelay;

  const int per_chunk = words_a_chunk(step_.instruction.dt);
  const int part = moved_ % per_chunk;
  if (part == 0) {
    chunk_words_ = datapath_.store(step_.instruction, moved_ / per_chunk, stored_word_, cycle);
  }
  l1_.store(stored_word_, chunk_words_[static_cast<std::size_t>(part)], cycle, step_.origin);
  if (++moved_ == words_) {
    enter(State::kFetch, cycle + 1);
  } else {
    enter(State::kStore, cycle + (part + 1 < per_chunk ? 1 : kReadCycles));
  }
}

void VectorTiming::begin_transfer(Cycle execute) {
  const VectorInstruction& word = step_.instruction;
  const Cycle first = execute + kExecuteToWalk + kWalkToTransfer;
  if (step_.fault != VectorFault::kNone) {
    end_kernel(step_.fault, first);
    return;
  }
  const Descriptor& descriptor = datapath_.state().descriptors[word.ad];
  sender_.set_extent(descriptor, first);
  walk_ = Walk(descriptor);
  moved_ = 0;
  words_ = static_cast<int>(descriptor.length());
  if (word.op == VectorOp::kFill) {
    enter(State::kFill, first);
  } else {
    enter(State::kDrain, first + (kReadCycles - 1));
  }
}

void VectorTiming::fill(Cycle cycle) {
  const Activity otherwise = link_is_free(cycle) ? Activity::kBusy : blocked_activity();
  if (!reached(cycle, sender_.read_free_at(), otherwise)) return;
  const int word = l1_word(step_.instruction.l1 + moved_);
  l1_.expect_fill(word);
  sender_.read(word_read_flit(step_.origin, memory_port(), walk_.take(), word));
  if (++moved_ == words_) enter(State::kFetch, cycle + kLastToFetch);
}

void VectorTiming::drain(Cycle cycle) {
  const Activity otherwise = link_is_free(cycle) ? Activity::kBusy : blocked_activity();
  if (!reached(cycle, sender_.write_free_at(), otherwise)) return;
  // The RAM reads the word again in every cycle that the core waits, so the last read counts.
  const Word value =
      l1_.read(l1_word(step_.instruction.l1 + moved_), cycle - 1, BankUse::kDrain, step_.origin);
  sender_.write(walk_.take(), value);
  const bool last = ++moved_ == words_;
  enter(last ? State::kFetch : State::kDrain, cycle + (last ? kLastToFetch : kReadCycles));
}

void VectorTiming::halt(Cycle cycle) {
  const bool writes_left = writes_hold_completion(cycle) ||
                           (!context().errata().completion_before_data && !sender_.idle());
  if (!reached(cycle, writes_left ? kNever : l1_.fills_landed_at(), Activity::kWaitsForMemory)) {
    return;
  }
  end_kernel(VectorFault::kNone, cycle + 1);
}

}  // namespace ktsim
