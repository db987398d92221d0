// A vector core's commands and inbound flits.
#include "sc_models/core/vector_timing.h"

namespace ktsim {
namespace {

/// After a command's or a kernel's last cycle come a flag and the register of the completion.
constexpr Cycles kCompletionDelay = 2;
/// The start strobe is a register, and the kernel counts its cycles from the one after it.
constexpr Cycles kRunToCount = 2;
/// A bad burst passes a register of the port and one of the core before the sequencer sees it.
constexpr Cycles kBurstFaultDelay = 2;
/// A VDRAIN takes a word in the cycle after the RAM has read it, so no write may land sooner.
constexpr Cycles kOldestRead = 1;

}  // namespace

VectorTiming::VectorTiming(const Context& context, NodeId node, Wire& wire,
                           const std::vector<BankPort*>& banks)
    : UnitTiming(context, node, wire),
      datapath_(context, node),
      lanes_(context.errata(), &datapath_,
             [&context](const Collision& event) { context.emit(event); }),
      l1_(context, *banks.at(0)),
      sender_(context, memory_port(), agenda()),
      receiver_(node) {}

void VectorTiming::step(Cycle cycle, bool may_send) {
  // Nothing is received from the end of a burst until its acknowledgement has been picked up.
  const bool receives = receive_from_ <= cycle && !sender_.owes_ack();
  if (const auto flit = sender_.step(cycle, may_send)) send(*flit, cycle);
  l1_.flush(cycle - kOldestRead);
  if (state_from_ <= cycle) sequence(cycle);
  if (const Flit* flit = received(cycle);
      flit != nullptr && receives && l1_.takes_writes_from() <= cycle)
    receive(*flit, cycle);

  agenda().at(state_from_);
  agenda().at(std::max(receive_from_, l1_.takes_writes_from()));
  const bool prompt = context().events().prompt();
  if (prompt || state_ == State::kIdle) agenda().at(l1_.flushed_at() + kOldestRead);
  if (prompt) agenda().at(lanes_.catch_up(cycle - 1) + 1);
}

void VectorTiming::sequence(Cycle cycle) {
  switch (state_) {
    case State::kIdle:
      if (l1_.takes_writes_from() > cycle) break;
      if (const auto next = take_instruction<VectorCommand>(cycle)) begin_command(*next, cycle);
      break;
    case State::kFetch: fetch(cycle); break;
    case State::kLoad: load(cycle); break;
    case State::kStore: store(cycle); break;
    case State::kFillWait:
      if (reached(cycle, l1_.await_fills(), Activity::kWaitsForMemory)) execute_word(cycle);
      break;
    case State::kFill: fill(cycle); break;
    case State::kDrain: drain(cycle); break;
    case State::kBarrier:
      if (reached(cycle, l1_.await_fills(), Activity::kWaitsForMemory)) {
        enter(State::kFetch, cycle + 1);
      }
      break;
    case State::kHalt: halt(cycle); break;
    case State::kRetiring:
      retire(result_, cycle);
      note(Activity::kIdle, cycle + 1);
      enter(State::kIdle, cycle);
      break;
    case State::kStuck: break;
  }
}

void VectorTiming::begin_command(const VectorCommand& command, Cycle cycle) {
  apply_command(datapath_.state(), command, origin());
  note(Activity::kBusy, cycle);
  result_ = {};
  if (command.op == CommandOp::kRun) {
    last_kernel_cycles_ = kernel_ended_ - kernel_began_;
    kernel_began_ = cycle + kRunToCount;
    kernel_ended_ = kNever;
    enter(State::kFetch, cycle + 1);
  } else {
    enter(State::kRetiring, cycle + kCompletionDelay);
  }
}

void VectorTiming::receive(const Flit& flit, Cycle cycle) {
  if (flit.header.type == FlitType::kReadResponse) {
    l1_.receive_fill(flit, cycle);
    agenda().at(l1_.fills_landed_at());
  } else if (flit.header.type == FlitType::kData) {
    const VectorReceiver::Effect effect = receiver_.take_burst_flit(flit);
    if (effect.l1_word) l1_.receive(*effect.l1_word, flit, cycle);
    if (effect.fault) burst_fault_from_ = std::min(burst_fault_from_, cycle + kBurstFaultDelay);
    if (effect.fault) last_burst_fault_ = cycle + kBurstFaultDelay;
    if (effect.ack) sender_.acknowledge(*effect.ack);
    if (effect.ends_acked_burst) receive_from_ = cycle + 2;
    agenda().again();
  }
  pop_received(cycle);
}

void VectorTiming::enter(State state, Cycle at) {
  state_ = state;
  state_from_ = at;
}

void VectorTiming::end_kernel(VectorFault fault, Cycle cycle) {
  kernel_ended_ = cycle + 1;
  result_ = fault == VectorFault::kNone
                ? Result{static_cast<std::uint32_t>(kernel_ended_ - kernel_began_)}
                : Result{static_cast<std::uint32_t>(fault), true};
  enter(State::kRetiring, cycle + kCompletionDelay);
}

std::optional<Blockage> VectorTiming::instruction_blockage() const {
  using enum Blockage::Reason;
  if (state_ == State::kStuck) {
    const auto unended = datapath_.state().cannot_halt() ? kNoHalt : kStepLimit;
    return Blockage{node(), step_.wedged ? kWedgedRegister : unended, datapath_.state().steps, 0,
                    step_.origin.pc};
  }
  if (l1_.fills_in_flight() != 0) {
    return Blockage{node(), kFillWords, 0, l1_.fills_in_flight(), step_.origin.pc};
  }
  return Blockage{node(), kWriteAcks, 0, unacknowledged_writes(kNever), step_.origin.pc};
}

bool VectorTiming::is_upset() const { return is_known(burst_fault_from_); }

UnitTiming::Counters VectorTiming::counters() const {
  return {UnitTiming::counters()[0], kernel_ended_.count, kernel_ended_ - kernel_began_};
}

void VectorTiming::count_again(const Counters& before, const Counters& after) {
  UnitTiming::count_again(before, after);
  if (after[1] != before[1]) kernel_began_ = kernel_ended_ - after[2];
}

std::uint64_t VectorTiming::debug_counter(Cycle cycle) const {
  return static_cast<std::uint32_t>(
      cycle < kernel_began_ ? last_kernel_cycles_ : std::min(cycle, kernel_ended_) - kernel_began_);
}

}  // namespace ktsim
