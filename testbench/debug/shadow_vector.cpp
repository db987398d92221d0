// The shadow's vector cores. They take the machine's own predicates, and so its branches.
#include "isa/numerics/reference.h"
#include "testbench/debug/shadow_machine.h"
#include "testbench/debug/values.h"

namespace ktsim {
namespace {

Shadowed evaluated(LaneOp op, Shadowed a, Shadowed b, Shadowed c) {
  const double near = numerics::unrounded(op, a[kNear], b[kNear], c[kNear]);
  return Shadowed{numerics::unrounded(op, a[kFar], b[kFar], c[kFar]), near};
}

double square_of(Shadowed value) { return value[kNear] * value[kNear]; }

bool adds(LaneOp op) {
  return op == LaneOp::kAdd || op == LaneOp::kSub || op == LaneOp::kFma || op == LaneOp::kFnma;
}

}  // namespace

Shadowed ShadowMachine::scalar(const Core& core, const VectorState& state, int index) {
  const double own = real_of(widen(state.scalars[index]));
  return Shadowed{core.scalars[2 * index + kFar].value_or(own),
                  core.scalars[2 * index + kNear].value_or(own)};
}

void ShadowMachine::set_scalar(Core& core, int index, const Shadowed* value) {
  for (const int part : {kFar, kNear})
    core.scalars[2 * index + part] =
        value != nullptr ? std::optional((*value)[part]) : std::nullopt;
}

void ShadowMachine::write(Core& core, const Flow& flow, const VectorState& state, int chunk,
                          const ShadowLanes& values) {
  const LaneMask lanes = flow.written_lanes(state, chunk);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if ((lanes >> lane & 1) != 0) core.vectors[flow.target][chunk][lane] = values[lane];
  }
}

void ShadowMachine::step(int mesh, const KernelStepBegan& event) {
  Core& core = cores_[static_cast<std::size_t>(mesh)][event.node];
  if (!std::exchange(core.has_begun, true)) {
    for (int index = 0; index < kVectorRegisters * kRegisterChunks; ++index) {
      const auto [vector, chunk] = std::div(index, kRegisterChunks);
      for (std::size_t lane = 0; const Lane own : event.state.vectors[vector][chunk].lanes)
        core.vectors[vector][chunk][lane++] += real_of(own);
    }
  }
  const VectorInstruction& word = event.step.instruction;
  switch (word.op_class()) {
    case OpClass::kAlu: return run_chain(core, event);
    case OpClass::kReduce: return reduce(core, event);
    case OpClass::kMove: return move(core, event);
    case OpClass::kSetImmediate:
      if (word.sa != Source::kConstant) set_scalar(core, word.vd, nullptr);
      return;
    case OpClass::kLoad:
    case OpClass::kStore: break;
    default: return;
  }
  const Format format = word.dt == DataType::kFp32 ? Format::kFp32 : Format::kFp16;
  const std::size_t count = elements_of(format);
  WordMoves(event.step, event.state).for_each([&](const WordMove& at) {
    const WordPlace place{WordPlace::Space::kL1, mesh, event.node,
                          static_cast<std::uint64_t>(at.l1)};
    Shadowed* part = &core.vectors[word.vd][at.chunk][static_cast<std::size_t>(at.part) * count];
    if (word.op_class() == OpClass::kLoad) {
      std::copy_n(values_at(place, format).begin(), count, part);
    } else {
      Held held{format};
      std::copy_n(part, count, held.values.begin());
      put(place, held);
    }
  });
}

void ShadowMachine::run_chain(Core& core, const KernelStepBegan& event) {
  const KernelStep& step = event.step;
  const VectorState& state = event.state;
  if (step.chain.discarded || step.result.file != Flow::File::kVector) return;
  Register values{};
  for (int depth = 0; depth < step.chain.depth; ++depth) {
    const Stage& stage = step.chain.stages[depth];
    const std::uint32_t bits = state.kernel[(step.origin.pc + depth) % kKernelWords];
    const VectorInstruction word = VectorInstruction::unpack(bits);
    const std::array fields{word.va, word.vb, word.vc};
    std::array<Shadowed, 3> constants{};
    std::array<const Register*, 3> vectors{};
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const Source source = stage.sources[index];
      if (source == Source::kVector) vectors[index] = &core.vectors[step.chain.operands[index]];
      if (source == Source::kChain) vectors[index] = &values;
      constants[index] = source == Source::kScalar ? scalar(core, state, fields[index])
                                                   : Shadowed{} + real_of(stage.constants[index]);
    }
    Balance balance;
    for (int element = 0; element < step.result.elements; ++element) {
      const int chunk = element / kChunkLanes;
      const auto lane = static_cast<std::size_t>(element % kChunkLanes);
      const auto operand = [&](std::size_t index) {
        return vectors[index] != nullptr ? (*vectors[index])[chunk][lane] : constants[index];
      };
      const Shadowed addend = operand(2);
      const Shadowed result = values[chunk][lane] =
          evaluated(stage.op, operand(0), operand(1), addend);
      balance.terms += square_of(addend);
      balance.results += square_of(result);
    }
    if (!adds(stage.op) || !std::isfinite(balance.terms + balance.results)) continue;
    balances_[bits].terms += balance.terms;
    balances_[bits].results += balance.results;
  }
  for (int chunk = 0; chunk < step.result.chunks(); ++chunk)
    write(core, step.result, state, chunk, values[chunk]);
}

void ShadowMachine::reduce(Core& core, const KernelStepBegan& event) {
  const VectorInstruction& word = event.step.instruction;
  const ReductionKind& kind = reduction_row(word.kind);
  if (!kind.node) return set_scalar(core, word.vd, nullptr);
  Register leaves = core.vectors[word.va];
  Shadowed total{};
  Balance& balance = balances_[event.step.origin.word];
  const bool sums = kind.node == LaneOp::kAdd;
  for (int element = 0; element < event.step.chunks * kChunkLanes; ++element) {
    const auto lane = static_cast<std::size_t>(element % kChunkLanes);
    const Shadowed other = core.vectors[word.vb][element / kChunkLanes][lane];
    Shadowed& leaf = leaves[element / kChunkLanes][lane];
    if (kind.leaf) leaf = evaluated(*kind.leaf, leaf, other, other);
    total = element == 0 ? leaf : evaluated(*kind.node, total, leaf, leaf);
    if (sums) balance.terms += square_of(leaf);
  }
  balance.results += square_of(total);
  for (int chunk = 0; chunk < event.step.leaves.chunks(); ++chunk)
    write(core, event.step.leaves, event.state, chunk, leaves[chunk]);
  set_scalar(core, word.vd, &total);
}

void ShadowMachine::move(Core& core, const KernelStepBegan& event) {
  const Flow& flow = event.step.result;
  for (int chunk = 0; chunk < flow.chunks(); ++chunk) {
    ShadowLanes values;
    if (flow.vectors != 0) {
      values = core.vectors[std::countr_zero(flow.vectors)][chunk];
    } else {
      values.fill(scalar(core, event.state, std::countr_zero(flow.scalars)));
    }
    if (flow.file == Flow::File::kScalar) return set_scalar(core, flow.target, values.data());
    std::rotate(values.begin(), values.begin() + flow.rotation, values.end());
    write(core, flow, event.state, chunk, values);
  }
}

}  // namespace ktsim
