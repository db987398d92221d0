// Runs a kernel word by word, each done whole.
#include "testbench/fast/fast_vector.h"

#include <utility>

namespace ktsim {
namespace {

Result fault_result(VectorFault fault) { return {static_cast<std::uint32_t>(fault), true}; }

}  // namespace

std::variant<Result, Blockage> FastVector::execute(const Word& payload, bool /*resumed*/) {
  if (stuck_) return *stuck_;
  const auto command = decode<VectorCommand>(payload);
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
  while (state.steps < context_.step_limit()) {
    if (std::exchange(burst_fault_, false)) return fault_result(VectorFault::kBadBurst);
    const KernelStep step = next_step(state);
    origin_ = step.origin;
    datapath_.begin(step, kNever);
    if (step.fault != VectorFault::kNone) return fault_result(step.fault);
    if (step.wedged) {
      return stuck_.emplace(
          Blockage{node_, Blockage::Reason::kWedgedRegister, state.steps, 0, origin_.pc});
    }
    // The hardware's result is the kernel's cycles, which this mode does not know.
    if (step.instruction.op == VectorOp::kHalt) return Result{};
    perform(step);
  }
  return stuck_.emplace(Blockage{node_, Blockage::Reason::kStepLimit, state.steps, 0, origin_.pc});
}

void FastVector::perform(const KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  switch (word.op) {
    case VectorOp::kCvt:
    case VectorOp::kShuf:
    case VectorOp::kBcast: datapath_.move(step, kNever); break;
    case VectorOp::kRed: datapath_.reduce(step); break;
    case VectorOp::kLd: load(word); break;
    case VectorOp::kSt: store(word); break;
    case VectorOp::kFill: fill(word); break;
    case VectorOp::kDrain: drain(word); break;
    default:
      if (word.is_alu()) datapath_.run_chain(step);
      break;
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

void FastVector::load(const VectorInstruction& word) {
  const VectorState& state = datapath_.state();
  Walk walk(state.descriptors[word.ad], word.off);
  for (int chunk = 0; chunk < state.chunks(); ++chunk) {
    ChunkWords words{read_l1(l1_word(walk.take()), BankUse::kLoad)};
    if (word.dt == DataType::kFp32) words[1] = read_l1(l1_word(walk.take()), BankUse::kLoad);
    datapath_.load(word, chunk, words);
  }
}

void FastVector::store(const VectorInstruction& word) {
  const VectorState& state = datapath_.state();
  Walk walk(state.descriptors[word.ad], word.off);
  for (int chunk = 0; chunk < state.chunks(); ++chunk) {
    const int first = l1_word(walk.take());
    const ChunkWords words = datapath_.store(word, chunk, first, kNever);
    write_l1(first, BankUse::kStore, words[0]);
    if (word.dt == DataType::kFp32) {
      const int second = l1_word(walk.take());
      write_l1(context_.errata().fp32_store_drops_low_half ? first : second, BankUse::kStore,
               words[1]);
    }
  }
}

void FastVector::fill(const VectorInstruction& word) {
  const Descriptor& descriptor = datapath_.state().descriptors[word.ad];
  const int words = static_cast<int>(descriptor.length());
  Walk walk(descriptor);
  for (int index = 0; index < words; ++index) {
    Word value;
    fabric_.read(origin_, walk.take().word_aligned(), value.bytes());
    write_l1(l1_word(word.l1 + index), BankUse::kFill, value);
  }
}

void FastVector::drain(const VectorInstruction& word) {
  const Descriptor& descriptor = datapath_.state().descriptors[word.ad];
  const int words = static_cast<int>(descriptor.length());
  const PeerBurst burst(origin_, word, descriptor);
  if (word.node) fabric_.send(burst.descriptor());
  Walk walk(descriptor);
  for (int index = 0; index < words; ++index) {
    const Word value = read_l1(l1_word(word.l1 + index), BankUse::kDrain);
    if (word.node) {
      fabric_.send(burst.data(value, index + 1 == words));
    } else {
      fabric_.send(word_write_flit(origin_, memory_port_, walk.take()));
      fabric_.send(word_data_flit(origin_, memory_port_, value));
    }
  }
}

}  // namespace ktsim
