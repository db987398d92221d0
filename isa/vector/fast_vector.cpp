// Runs a kernel word by word, each done whole.
#include "isa/vector/fast_vector.h"

#include <utility>

namespace ktsim {
namespace {

Result fault_result(VectorFault fault) { return {static_cast<std::uint32_t>(fault), true}; }

}  // namespace

std::variant<Result, Blockage> FastVector::execute(const VectorCommand& command, bool /*resumed*/) {
  if (stuck_) return *stuck_;
  apply_command(datapath_.state(), command, origin_);
  if (command.op != CommandOp::kRun) return Result{};
  return run_kernel();
}

void FastVector::take(const Flit& flit) {
  if (flit.header.type != FlitType::kData) return;
  const VectorReceiver::Effect effect = receiver_.take_burst_flit(flit);
  if (effect.l1_word) write_l1(BankAccess::of(kNever, *effect.l1_word, flit), flit.payload);
  burst_fault_ = burst_fault_ || effect.fault;
  if (effect.ack) fabric_.send(*effect.ack);
}

std::variant<Result, Blockage> FastVector::run_kernel() {
  VectorState& state = datapath_.state();
  while (state.steps < context_.step_limit() && !state.cannot_halt()) {
    if (std::exchange(burst_fault_, false)) return fault_result(VectorFault::kBadBurst);
    const KernelStep step = next_step(state, context_.errata());
    origin_ = step.origin;
    datapath_.begin(step, due(Moment::kKernelStepBegan));
    if (step.fault != VectorFault::kNone) return fault_result(step.fault);
    if (step.wedged) {
      return stuck_.emplace(
          Blockage{node_, Blockage::Reason::kWedgedRegister, state.steps, 0, origin_.pc});
    }
    // The hardware's result is the kernel's cycles, which only a timetable can tell here.
    if (step.instruction.op_class() == OpClass::kHalt)
      return Result{static_cast<std::uint32_t>(context_.timetable().next_kernel_cycles(node_))};
    perform(step);
  }
  using enum Blockage::Reason;
  return stuck_.emplace(
      Blockage{node_, state.cannot_halt() ? kNoHalt : kStepLimit, state.steps, 0, origin_.pc});
}

void FastVector::perform(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  const auto each_word = [&](auto visit) { WordMoves(step, datapath_.state()).for_each(visit); };
  switch (word.op_class()) {
    case OpClass::kAlu: return datapath_.run_chain(step);
    case OpClass::kMove: return datapath_.move(step.result, kNever);
    case OpClass::kReduce: return datapath_.reduce(step);
    case OpClass::kLoad:
      return each_word([&](const WordMove& move) {
        datapath_.load(word, move, read_l1(move.l1, BankUse::kLoad));
      });
    case OpClass::kStore:
      return each_word([&](const WordMove& move) {
        write_l1(move.l1, BankUse::kStore, datapath_.store(word, move, kNever));
      });
    case OpClass::kFill:
      return each_word([&](const WordMove& move) {
        Word value;
        fabric_.read(origin_, move.address.word_aligned(), value.bytes());
        write_l1(move.l1, BankUse::kFill, value);
      });
    case OpClass::kDrain: return drain(step);
    // The sequencer has done these, and nothing here has to be waited for.
    case OpClass::kSetLength:
    case OpClass::kSetMode:
    case OpClass::kSetImmediate:
    case OpClass::kLoop:
    case OpClass::kBarrier:
    case OpClass::kHalt: return;
  }
}

const Word& FastVector::read_l1(int word, BankUse use) {
  context_.emit(
      BankAccessed{{node_, BankSide::kVector}, false, BankAccess::one(kNever, word, use, origin_)});
  return l1_[word];
}

void FastVector::write_l1(int word, BankUse use, const Word& value) {
  write_l1(BankAccess::one(kNever, word, use, origin_), value);
}

void FastVector::write_l1(const BankAccess& access, const Word& value) {
  l1_[access.first_entry] = value;
  context_.emit_write({node_, BankSide::kVector}, access, value.bytes());
}

void FastVector::drain(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  const PeerBurst burst(origin_, word, datapath_.state().descriptors[word.ad]);
  if (word.node) fabric_.send(burst.descriptor());
  WordMoves(step, datapath_.state()).for_each([&](const WordMove& move) {
    const Word value = read_l1(move.l1, BankUse::kDrain);
    if (word.node) return fabric_.send(burst.data(value, move.index + 1 == step.words));
    fabric_.send(word_write_flit(origin_, memory_port_, move.address));
    fabric_.send(word_data_flit(origin_, memory_port_, value));
  });
}

}  // namespace ktsim
