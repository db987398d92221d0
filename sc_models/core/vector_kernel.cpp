// Steps a vector core through the words of its kernel.
#include <algorithm>

#include "isa/mesh/l2_window.h"
#include "sc_models/core/vector_pipeline.h"
#include "sc_models/core/vector_timing.h"

namespace ktsim {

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
  if (state.steps >= context().step_limit() || state.cannot_halt()) {
    enter(State::kStuck, cycle);
    return;
  }
  step_ = next_step(state, context().errata());
  const Cycle execute = cycle + vector_pipeline::kFetchToExecute;
  datapath_.begin(step_, execute);
  const OpClass op_class = step_.instruction.op_class();
  if (op_class == OpClass::kFill || op_class == OpClass::kDrain)
    sender_.set_route(step_.instruction, step_.origin, execute + 1);
  // A VFILL first waits for the words of the one before.
  op_class == OpClass::kFill ? enter(State::kFillWait, execute) : execute_word(execute);
}

void VectorTiming::execute_word(Cycle execute) {
  const WordTimes times = time_word(lanes_, step_, execute, [this](Cycle from, Cycle until) {
    note(Activity::kWaitsForResults, from);
    note(Activity::kBusy, until);
  });
  if (step_.fault != VectorFault::kNone) return end_kernel(step_.fault, times.acts);
  if (step_.wedged) {
    note(Activity::kWaitsForResults, times.acts);
    return enter(State::kStuck, times.acts - 1);
  }
  const auto walk = [&](State state) {
    if (state == State::kFill || state == State::kDrain)
      sender_.set_extent(datapath_.state().descriptors[step_.instruction.ad], times.acts);
    moves_ = WordMoves(step_, datapath_.state());
    walk_on(state, times.acts);
  };
  switch (step_.instruction.op_class()) {
    case OpClass::kMove:
      datapath_.attribute(step_.origin, times.acts);
      datapath_.move(step_.result, times.acts);
      break;
    case OpClass::kReduce:
      datapath_.attribute(step_.origin, times.acts);
      datapath_.reduce(step_);
      break;
    case OpClass::kLoad: return walk(State::kLoad);
    case OpClass::kStore: return walk(State::kStore);
    case OpClass::kFill: return walk(State::kFill);
    case OpClass::kDrain: return walk(State::kDrain);
    case OpClass::kBarrier: return enter(State::kBarrier, times.acts);
    case OpClass::kHalt: return enter(State::kHalt, times.acts);
    // The lanes and the sequencer have done these.
    case OpClass::kAlu:
    case OpClass::kSetLength:
    case OpClass::kSetMode:
    case OpClass::kSetImmediate:
    case OpClass::kLoop: break;
  }
  enter(State::kFetch, times.next_fetch);
}

void VectorTiming::walk_on(State state, Cycle from) {
  move_due_ = from + cycles_before(step_, moves_.taken());
  enter(moves_.done() ? State::kFetch : state, move_due_);
}

Cycle VectorTiming::after(const VectorL1::Read& read, Cycle cycle) {
  if (read.delay == 0) return cycle;
  note(Activity::kWaitsForBank, cycle);
  note(Activity::kBusy, cycle + read.delay);
  return cycle + read.delay;
}

void VectorTiming::load(Cycle cycle) {
  if (!reached(cycle, l1_.stores_landed_at(), Activity::kWaitsForBank)) return;
  const WordMove move = moves_.take();
  const VectorL1::Read read = l1_.read(move.l1, cycle + 1, BankUse::kLoad, step_.origin);
  walk_on(State::kLoad, after(read, cycle));
  datapath_.attribute(step_.origin, move_due_);
  datapath_.load(step_.instruction, move, read.value);
}

void VectorTiming::store(Cycle cycle) {
  const Cycle port_free = l1_.may_store(moves_, cycle) ? cycle : cycle + 1;
  if (!reached(cycle, std::max(port_free, l1_.takes_writes_from()), Activity::kWaitsForBank))
    return;
  const WordMove move = moves_.take(cycle > move_due_);
  l1_.store(move.l1, datapath_.store(step_.instruction, move, cycle), move_due_, cycle,
            step_.origin);
  walk_on(State::kStore, cycle);
}

int VectorTiming::burst_words() const {
  const Machine& machine = context().machine();
  if (machine.vector_burst_words == 1) return 1;
  WordMoves ahead = moves_;
  Address next = ahead.take().address.word_aligned() + kWordBytes;
  int words = 1;
  // A burst ends at a multiple of its longest length. An L2 adapter never serves its top line, so
  // that goes alone.
  for (; !ahead.done() && ahead.take().address.word_aligned() == next; next = next + kWordBytes) {
    const std::uint64_t line = next.value / kWordBytes;
    if (line % static_cast<std::uint64_t>(machine.vector_burst_words) == 0 ||
        (machine.unit_l2 && (line + 1) % kL2Lines == 0))
      break;
    ++words;
  }
  return words;
}

void VectorTiming::fill(Cycle cycle) {
  const Activity otherwise = link_is_free(cycle) ? Activity::kBusy : blocked_activity();
  if (!reached(cycle, sender_.read_free_at(), otherwise)) return;
  const int words = burst_words();
  const WordMove move = moves_.take();
  for (int word = 1; word < words; ++word) moves_.take();
  l1_.expect_fill(move.l1, words);
  sender_.read(word_read_flit(step_.origin, memory_port(), move.address, move.l1, words));
  // The walk takes a cycle a word. Besides that the sender's handshake sets the pace.
  if (moves_.done()) return walk_on(State::kFill, cycle + words - 1);
  if (words != 1) enter(State::kFill, cycle + words);
}

void VectorTiming::drain(Cycle cycle) {
  if (const Cycle readable = l1_.stores_landed_at() + 1; readable > cycle) {
    reached(cycle, readable, Activity::kWaitsForBank);
    return;
  }
  const Activity otherwise = link_is_free(cycle) ? Activity::kBusy : blocked_activity();
  if (!reached(cycle, sender_.write_free_at(), otherwise)) return;
  const int opens = burst_left_ != 0 ? 0 : step_.instruction.node ? 1 : burst_words();
  burst_left_ += opens - 1;
  const WordMove move = moves_.take();
  // The RAM reads the word again in every cycle that the core waits, so the last read counts.
  const VectorL1::Read read = l1_.read(move.l1, cycle - 1, BankUse::kDrain, step_.origin);
  sender_.write(move.address, read.value, opens);
  walk_on(State::kDrain, after(read, cycle));
}

void VectorTiming::halt(Cycle cycle) {
  const bool writes_left = writes_hold_completion(cycle) ||
                           (!context().errata().completion_before_data && !sender_.idle());
  if (!reached(cycle, writes_left ? kNever : l1_.await_fills(), Activity::kWaitsForMemory)) {
    return;
  }
  end_kernel(VectorFault::kNone, cycle + 1);
}

}  // namespace ktsim
