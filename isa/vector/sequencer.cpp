// Fetches kernel words, works out their faults and accesses, and executes those that touch no
// vector.
#include "isa/vector/sequencer.h"

#include <algorithm>
#include <utility>

#include "isa/base/error.h"

namespace ktsim {
namespace {

using enum VectorFault;
using File = Flow::File;

std::uint32_t take_word(VectorState& state) {
  const std::uint32_t word = state.kernel[state.pc];
  state.pc = (state.pc + 1) % kKernelWords;
  if (state.pc == 0) ++state.laps;
  return word;
}

/// The end is only noticed between steps, so a loop that ends inside one stays open.
void close_loop(VectorState& state) {
  VectorState::Loop& loop = state.loop;
  if (!loop.open || state.pc != loop.end) return;
  if (loop.passes_left > 1) {
    --loop.passes_left;
    if (loop.top > state.pc) --state.laps;
    state.pc = loop.top;
  } else {
    loop.open = false;
  }
}

void set_stage(Stage& stage, const VectorState& state, const VectorInstruction& word) {
  const auto constant = [&](Source source, int index) {
    if (source == Source::kScalar) return widen(state.scalars[index]);
    return source == Source::kConstant ? widen(state.constants[index % 4]) : Lane{};
  };
  stage.op = opcode_row(word.op).lane_op;
  stage.sources = {word.sa, word.sb, word.sc};
  stage.constants[0] = constant(word.sa, word.va);
  stage.constants[1] = constant(word.sb, word.vb);
  stage.constants[2] = constant(word.sc, word.vc);
}

/// For each opcode, which of `a`, `b` and `c` the lanes have a use for.
constexpr auto kUsedOperands = [] {
  std::array<std::array<bool, 3>, kVectorOpcodes.size()> used{};
  std::ranges::transform(kVectorOpcodes, used.begin(), [](const VectorOpcode& row) {
    const bool alu = row.op_class == OpClass::kAlu;
    return std::array{true, alu && row.has_operand("vb"), alu && row.has_operand("vc")};
  });
  return used;
}();

void add_sources(Flow& flow, const VectorInstruction& word) {
  const auto add = [&](bool used, Source source, int index) {
    if (used && source == Source::kVector) flow.vectors |= 1U << index;
    if (used && source == Source::kScalar) flow.scalars |= 1U << index;
  };
  const auto [a, b, c] = kUsedOperands[static_cast<std::size_t>(word.op)];
  add(a, word.sa, word.va);
  add(b, word.sb, word.vb);
  add(c, word.sc, word.vc);
}

VectorFault gather_chain(VectorState& state, KernelStep& step) {
  const int depth = state.mode == Mode::kFlat ? 1 : state.mode == Mode::kD2 ? 2 : kLongestChain;
  VectorInstruction word = VectorInstruction::unpack(step.origin.word);
  Chain& chain = step.chain;
  Flow& flow = step.result;
  chain.operands = {word.va, word.vb, word.vc};
  while (true) {
    const bool head = chain.depth == 0;
    set_stage(chain.stages[chain.depth++], state, word);
    add_sources(flow, word);
    state.latches.pr = word.pr;
    state.latches.pm = word.pm;
    const Source barred = head ? Source::kChain : Source::kVector;
    if (word.sa == barred || word.sb == barred || word.sc == barred) {
      return head ? kChainAtHead : kVectorInChain;
    }
    if (chain.depth == depth) break;
    word = VectorInstruction::unpack(take_word(state));
  }
  const bool compares = word.is_compare();
  chain.vd = word.vd;
  flow.file = compares ? File::kPredicate : File::kVector;
  flow.target = compares ? word.pr : word.vd;
  flow.elements = state.length;  // Only ALU words stop there. The others move whole chunks.
  flow.pr = word.pr;
  flow.pm = compares ? 0 : word.pm;
  step.wedged = (state.wedged & chain.named_registers()) != 0;
  chain.discarded = state.mode == Mode::kTree;
  // A whole register is 32 beats, which wraps the scoreboard's count back to zero.
  if (chain.discarded && !compares && state.chunks() < kRegisterChunks) {
    state.wedged = static_cast<std::uint16_t>(state.wedged | 1U << chain.vd);
  }
  state.latches.a_register = chain.operands[0];
  state.latches.a_chunk = state.chunks() - 1;
  return kNone;
}

VectorFault check_type(const VectorInstruction& word) {
  return word.dt == DataType::kFp16 || word.dt == DataType::kFp32 ? kNone : kDataType;
}

VectorFault begin_move(const VectorState& state, const Errata& errata, KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  Flow& flow = step.result = {File::kVector, word.vd, step.chunks * kChunkLanes, 1U << word.va};
  if (word.op == VectorOp::kCvt) {
    flow.through_fp16 = word.dt == DataType::kFp16;
    // The fp16 converter has a register in front of it, so it sees what was read a chunk earlier.
    if (flow.through_fp16 && errata.fp16_convert_lags) {
      flow.lag = {state.latches.a_register, state.latches.a_chunk};
      step.erratum = StepErratum::kConvertLags;
    }
    return check_type(word);
  }
  if (word.op == VectorOp::kShuf) {
    flow.scalars = 1U << word.vb;
    flow.rotation = static_cast<int>(state.scalars[word.vb].bits % kLanes);
    flow.pr = word.pr;
    flow.pm = errata.shuffle_not_predicated ? 0 : word.pm;
    if (flow.pm != word.pm) step.erratum = StepErratum::kShuffleNotPredicated;
    return kNone;
  }
  if (word.op != VectorOp::kBcast) throw InternalError(to_string(word.op) + " has no flow");
  if (word.sa == Source::kScalar) {
    std::swap(flow.vectors, flow.scalars);
  } else {
    flow.file = File::kScalar;
    flow.elements = 1;
  }
  return kNone;
}

VectorFault begin_reduction(VectorState& state, const Errata& errata, KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  const ReductionKind& kind = reduction_row(word.kind);
  const int latched_pr = std::exchange(state.latches.pr, word.pr);
  Flow& flow = step.result = {File::kScalar, word.vd, state.length};
  if (!kind.node) {
    const int pr = errata.any_all_stale_select ? latched_pr : word.pr;
    flow.predicates = 1U << pr;
    if (pr != word.pr) step.erratum = StepErratum::kStaleSelect;
    return kNone;
  }
  if (state.length % kChunkLanes != 0) return kPartialChunk;
  if (state.mode != Mode::kTree) return kReductionOutsideTree;
  flow.vectors = 1U << word.va | (kind.leaf && !kind.keeps_leaves ? 1U << word.vb : 0);
  if (kind.keeps_leaves) {
    step.leaves = {File::kVector, word.vb, state.length, flow.vectors};
    step.leaves.pr = word.pr;
    step.leaves.pm = errata.expsum_stale_mask ? state.latches.pm : 0;
    if (step.leaves.pm != 0) step.erratum = StepErratum::kStaleMask;
  }
  state.latches.a_register = word.va;
  state.latches.a_chunk = 0;
  return kNone;
}

VectorFault begin_load_or_store(const Errata& errata, KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  step.words = step.chunks * words_a_chunk(word.dt);
  if (word.op_class() == OpClass::kStore && word.dt == DataType::kFp32 &&
      errata.fp32_store_drops_low_half)
    step.erratum = StepErratum::kStoreDropsLowHalf;
  return check_type(word);
}

VectorFault begin_transfer(VectorState& state, KernelStep& step) {
  const std::uint64_t words = state.descriptors[step.instruction.ad].length();
  if (words > kLongestTransfer) return kTransferTooLong;
  step.words = static_cast<int>(words);
  state.steps += step.words;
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

VectorFault begin(VectorState& state, const Errata& errata, KernelStep& step) {
  const VectorInstruction& word = step.instruction;
  switch (word.op_class()) {
    case OpClass::kAlu: return gather_chain(state, step);
    case OpClass::kMove: return begin_move(state, errata, step);
    case OpClass::kReduce: return begin_reduction(state, errata, step);
    case OpClass::kLoad:
    case OpClass::kStore: return begin_load_or_store(errata, step);
    case OpClass::kFill:
    case OpClass::kDrain: return begin_transfer(state, step);
    case OpClass::kSetLength:
      step.result.scalars = 1U << word.va;
      return set_length(state, state.scalars[word.va]);
    case OpClass::kLoop: step.result.scalars = 1U << word.va; return open_loop(state, word);
    case OpClass::kSetMode: state.mode = word.mode; break;
    case OpClass::kSetImmediate:
      if (word.sa != Source::kConstant) step.result = {File::kScalar, word.vd};
      (word.sa == Source::kConstant ? state.constants[3] : state.scalars[word.vd]) =
          E8M15{take_word(state) & 0xFFFFFF};
      break;
    case OpClass::kBarrier:
    case OpClass::kHalt: break;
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
      state.steps = state.laps = 0;
      state.loop.open = false;
      break;
  }
}

KernelStep next_step(VectorState& state, const Errata& errata) {
  close_loop(state);
  ++state.steps;
  const Origin origin{state.origin.instruction, state.origin.step + 1, state.kernel[state.pc],
                      static_cast<std::uint16_t>(state.pc), state.origin.node};
  state.origin = origin;
  KernelStep step{origin, VectorInstruction::unpack(take_word(state)), state.chunks()};
  step.fault = begin(state, errata, step);
  return step;
}

}  // namespace ktsim
