// Fetches kernel words, finds their faults and executes those that touch no vector.
#include "isa/vector/sequencer.h"

namespace ktsim {
namespace {

using enum VectorFault;

std::uint32_t take_word(VectorState& state) {
  const std::uint32_t word = state.kernel[state.pc];
  state.pc = (state.pc + 1) % kKernelWords;
  return word;
}

/// The end is only noticed between steps, so a loop that ends inside one stays open.
void close_loop(VectorState& state) {
  VectorState::Loop& loop = state.loop;
  if (!loop.open || state.pc != loop.end) return;
  if (loop.passes_left > 1) {
    --loop.passes_left;
    state.pc = loop.top;
  } else {
    loop.open = false;
  }
}

/// The later words of a chain are not checked for being ALU words. The lanes number VINV and VRSQRT
/// as the kernel numbers VCVT and VRED, and pass `a` on for any code above.
LaneOp lane_op_of(const VectorInstruction& word) {
  if (word.is_alu()) return static_cast<LaneOp>(word.op);
  if (word.op == VectorOp::kCvt) return LaneOp::kInv;
  return word.op == VectorOp::kRed ? LaneOp::kRsqrt : LaneOp::kMov;
}

Stage stage_of(const VectorState& state, const VectorInstruction& word) {
  const auto constant = [&](Source source, int index) {
    if (source == Source::kScalar) return widen(state.scalars[index]);
    return source == Source::kConstant ? widen(state.constants[index % 4]) : Lane{};
  };
  return {lane_op_of(word),
          {word.sa, word.sb, word.sc},
          {constant(word.sa, word.va), constant(word.sb, word.vb), constant(word.sc, word.vc)}};
}

VectorFault gather_chain(VectorState& state, KernelStep& step) {
  const int depth = state.mode == Mode::kFlat ? 1 : state.mode == Mode::kD2 ? 2 : kLongestChain;
  VectorInstruction word = step.instruction;
  Chain& chain = step.chain;
  chain.operands = {word.va, word.vb, word.vc};
  while (true) {
    const bool head = chain.depth == 0;
    chain.stages[chain.depth++] = stage_of(state, word);
    chain.vd = word.vd;
    chain.pr = state.latches.pr = word.pr;
    chain.pm = state.latches.pm = word.pm;
    chain.compares = word.is_compare();
    const Source barred = head ? Source::kChain : Source::kVector;
    if (word.sa == barred || word.sb == barred || word.sc == barred) {
      return head ? kChainAtHead : kVectorInChain;
    }
    if (chain.depth == depth) break;
    word = VectorInstruction::unpack(take_word(state));
  }
  step.wedged = (state.wedged & chain.named_registers()) != 0;
  chain.discarded = state.mode == Mode::kTree;
  // A whole register is 32 beats, which wraps the scoreboard's count back to zero.
  if (chain.discarded && !chain.compares && state.chunks() < kRegisterChunks) {
    state.wedged = static_cast<std::uint16_t>(state.wedged | 1U << chain.vd);
  }
  state.latches.a_register = chain.operands[0];
  state.latches.a_chunk = state.chunks() - 1;
  return kNone;
}

VectorFault begin_reduction(VectorState& state, const VectorInstruction& word) {
  state.latches.pr = word.pr;
  if (word.kind >= Reduction::kAny) return kNone;
  if (state.length % kChunkLanes != 0) return kPartialChunk;
  if (state.mode != Mode::kTree) return kReductionOutsideTree;
  state.latches.a_register = word.va;
  state.latches.a_chunk = 0;
  return kNone;
}

VectorFault begin_transfer(VectorState& state, const VectorInstruction& word) {
  const std::uint64_t words = state.descriptors[word.ad].length();
  if (words > kLongestTransfer) return kTransferTooLong;
  state.steps += static_cast<std::int64_t>(words);
  return kNone;
}

VectorFault set_length(VectorState& state, E8M15 length) {
  if (length.bits == 0 || length.bits > kMaxVectorLength) return kVectorLength;
  state.length = static_cast<int>(length.bits);
  return kNone;
}

VectorFault open_loop(VectorState& state, const VectorInstruction& word) {
  if (state.loop.open) return kNestedLoop;
  state.loop = {true, state.pc, (state.pc + word.vb) % kKernelWords, state.scalars[word.va].bits};
  return kNone;
}

VectorFault begin(VectorState& state, KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  if (word.is_alu()) return gather_chain(state, step);
  switch (word.op) {
    case VectorOp::kCvt:
    case VectorOp::kLd:
    case VectorOp::kSt:
      return word.dt == DataType::kFp16 || word.dt == DataType::kFp32 ? kNone : kDataType;
    case VectorOp::kRed: return begin_reduction(state, word);
    case VectorOp::kFill:
    case VectorOp::kDrain: return begin_transfer(state, word);
    case VectorOp::kSetVl: return set_length(state, state.scalars[word.va]);
    case VectorOp::kLoop: return open_loop(state, word);
    case VectorOp::kSetMode: state.mode = word.mode; break;
    case VectorOp::kSetI:
      (word.sa == Source::kConstant ? state.constants[3] : state.scalars[word.vd]) =
          E8M15{take_word(state) & 0xFFFFFF};
      break;
    default: break;
  }
  return kNone;
}

}  // namespace

std::string_view describe(VectorFault fault) {
  switch (fault) {
    case kNone: break;
    case kDataType: return "the element type is neither fp16 nor fp32";
    case kVectorInChain: return "a later word of a chain selects a vector register";
    case kChainAtHead: return "the first word of a chain selects the chain operand";
    case kReductionOutsideTree: return "a reduction runs outside TREE mode";
    case kTransferTooLong: return "a VFILL or VDRAIN walks more than 256 words";
    case kNestedLoop: return "a VLOOP opens inside another";
    case kVectorLength: return "the vector length is not in 1..128";
    case kPartialChunk: return "a reduction's vector length is no multiple of 16";
    case kBadBurst: return "an inbound burst was out of range, or mixed with another sender's";
  }
  return "no known fault";
}

bool Stage::uses(std::size_t operand) const {
  using enum LaneOp;
  const bool ternary = op == kFma || op == kFnma || op == kSel;
  if (operand == 1) return op >= kMul && op <= kCmpEq;
  return operand == 0 || ternary || op == kAdd || op == kSub;
}

bool Chain::reads(int vector) const {
  const Stage& head = stages[0];
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (operands[index] == vector && head.sources[index] == Source::kVector && head.uses(index))
      return true;
  }
  return false;
}

void apply_command(VectorState& state, const VectorCommand& command, const Origin& origin) {
  state.origin = origin;
  switch (command.op) {
    case CommandOp::kImem: state.kernel[command.addr] = command.word; break;
    case CommandOp::kDesc: {
      Descriptor& descriptor = state.descriptors[command.ad];
      const auto field_index = static_cast<std::size_t>(command.fld);
      if (field_index == 0) {
        descriptor.base = Address::unpack(command.value);
      } else if (field_index <= descriptor.dimensions.size()) {
        descriptor.dimensions[field_index - 1] = decode<Dimension>({{command.value}});
      }
      break;
    }
    case CommandOp::kRun:
      state.pc = command.addr;
      state.steps = 0;
      state.loop.open = false;
      break;
  }
}

KernelStep next_step(VectorState& state) {
  close_loop(state);
  ++state.steps;
  KernelStep step;
  ++state.origin.step;
  state.origin.pc = static_cast<std::uint16_t>(state.pc);
  state.origin.word = state.kernel[state.pc];
  step.origin = state.origin;
  step.chunks = state.chunks();
  step.latches = state.latches;
  step.instruction = VectorInstruction::unpack(take_word(state));
  step.fault = begin(state, step);
  return step;
}

}  // namespace ktsim
