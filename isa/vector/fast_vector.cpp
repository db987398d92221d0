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
  if (effect.l1_word) {
    l1_[*effect.l1_word] = flit.payload;
    context_.emit_write({node_, BankSide::kVector}, BankAccess::of(kNever, *effect.l1_word, flit),
                        flit.payload.bytes());
  }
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

template <class Visit>
void FastVector::walk_l1(const KernelStep& step, BankUse use, Visit visit) {
  int first = 0;
  int words = 0;
  WordMoves(step, datapath_.state()).for_each([&](const WordMove& move) {
    if (move.l1 != first + words)
      accessed(std::exchange(first, move.l1), std::exchange(words, 0), use);
    visit(move);
    ++words;
  });
  accessed(first, words, use);
}

void FastVector::perform(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  switch (word.op_class()) {
    case OpClass::kAlu: return datapath_.run_chain(step);
    case OpClass::kMove: return datapath_.move(step.result, kNever);
    case OpClass::kReduce: return datapath_.reduce(step);
    case OpClass::kLoad:
      return walk_l1(step, BankUse::kLoad,
                     [&](const WordMove& move) { datapath_.load(word, move, l1_[move.l1]); });
    case OpClass::kStore:
      return walk_l1(step, BankUse::kStore, [&](const WordMove& move) {
        l1_[move.l1] = datapath_.store(word, move, kNever);
      });
    case OpClass::kFill: return fill(step);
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

void FastVector::accessed(int first, int words, BankUse use) {
  if (words == 0) return;
  const BankId bank{node_, BankSide::kVector};
  const BankAccess access{kNever, kNever, first, words, words, use, origin_};
  if (use == BankUse::kLoad || use == BankUse::kDrain)
    return context_.emit(BankAccessed{bank, false, access});
  context_.emit_write(bank, access,
                      std::as_bytes(std::span(&l1_[first], static_cast<std::size_t>(words))));
}

void FastVector::fill(const KernelStep& step) {
  WordMoves(step, datapath_.state()).for_each_run([&](const WordMove& first, int words) {
    fabric_.read_words(origin_, first.address.word_aligned(),
                       {&l1_[first.l1], static_cast<std::size_t>(words)});
    accessed(first.l1, words, BankUse::kFill);
  });
}

void FastVector::drain(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  WordMoves moves(step, datapath_.state());
  if (!word.node) {
    return moves.for_each_run([&](const WordMove& first, int words) {
      accessed(first.l1, words, BankUse::kDrain);
      const std::span run(&l1_[first.l1], static_cast<std::size_t>(words));
      if (fabric_.write_words(origin_, first.address, run, run.size())) return;
      for (Address to = first.address; const Word& value : run) {
        fabric_.send(word_write_flit(origin_, memory_port_, std::exchange(to, to + kWordBytes)));
        fabric_.send(word_data_flit(origin_, memory_port_, value));
      }
    });
  }
  const PeerBurst burst(origin_, word, datapath_.state().descriptors[word.ad]);
  fabric_.send(burst.descriptor());
  moves.for_each([&](const WordMove& move) {
    accessed(move.l1, 1, BankUse::kDrain);
    fabric_.send(burst.data(l1_[move.l1], move.index + 1 == step.words));
  });
}

}  // namespace ktsim
