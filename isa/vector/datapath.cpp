// ALU chains, loads, stores and moves between registers.
#include "isa/vector/datapath.h"

#include <algorithm>
#include <bit>

namespace ktsim {
namespace {

Chunk splat(Lane value) {
  Chunk chunk;
  chunk.lanes.fill(value);
  return chunk;
}

}  // namespace

void VectorDatapath::begin(const KernelStep& step, Cycle cycle) {
  context_.emit(KernelStepBegan{cycle, node_, step, state_});
  attribute(step.origin, cycle);
  const VectorInstruction& word = step.instruction;
  if (word.op != VectorOp::kSetI) return;
  if (word.sa == Source::kConstant) {
    report(ValueWritten::Place::kConstant, 3, 0, state_.constants[3]);
  } else {
    report(ValueWritten::Place::kScalar, word.vd, 0, state_.scalars[word.vd]);
  }
}

void VectorDatapath::run_chain(const KernelStep& step) {
  const Chain& chain = step.chain;
  if (chain.discarded) return;
  const int chunks = state_.chunks();
  const auto count = static_cast<std::size_t>(chunks);
  VectorRegister values;
  Predicate compared;
  for (int index = 0; index < chain.depth; ++index) {
    run_stage(chain.stages[index], {step.origin}, operands_of(chain, 0), {values.data(), count},
              {compared.data(), count});
  }
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const LaneMask live = state_.live_lanes(chunk);
    if (chain.compares) {
      write_predicate(chain.pr, chunk, compared[chunk], live);
    } else {
      write_lanes(chain.vd, chunk, values[chunk],
                  live & state_.enabled_lanes(chain.pr, chain.pm, chunk));
    }
  }
}

std::array<Operand, 3> VectorDatapath::operands_of(const Chain& chain, int chunk) const {
  const auto from = [&](int index) { return Operand{&state_.vectors[index][chunk]}; };
  return {from(chain.operands[0]), from(chain.operands[1]), from(chain.operands[2])};
}

void VectorDatapath::run_stage(const Stage& stage, const Work& work, std::array<Operand, 3> vectors,
                               std::span<Chunk> values, std::span<LaneMask> compared) const {
  std::array<Chunk, 3> constants;
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    if (stage.sources[index] == Source::kChain) {
      vectors[index] = {values.data()};
    } else if (stage.sources[index] != Source::kVector) {
      constants[index] = splat(stage.constants[index]);
      vectors[index] = {&constants[index], 0};
    }
  }
  const auto& [a, b, c] = vectors;
  const bool compares = stage.op >= LaneOp::kCmpLt && stage.op <= LaneOp::kCmpEq;
  for (std::size_t index = 0; index < values.size(); ++index) {
    compared[index] = compares ? context_.lanes().compare(stage.op, a[index], b[index]) : 0;
  }
  if (stage.op == LaneOp::kExp2) report_exp2_wraps(work, a, values.size());
  context_.lanes().evaluate(stage.op, a, b, c, values);
}

void VectorDatapath::report_exp2_wraps(const Work& work, Operand operand,
                                       std::size_t chunks) const {
  if (!context_.errata().exp2_wraps || !context_.observed<Exp2Wrapped>()) return;
  for (std::size_t index = 0; index < chunks; ++index) {
    const auto& lanes = operand[index].lanes;
    Exp2Wrapped event{work.origin, work.chunk + static_cast<int>(index), 0, {}};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const float x = std::bit_cast<float>(lanes[lane].bits);
      event.elements |=
          static_cast<LaneMask>(((x >= 128 && x < 256) || (x < -128 && x > -256)) << lane);
    }
    event.elements &= state_.live_lanes(event.chunk);
    if (event.elements == 0) continue;
    event.example = lanes[static_cast<std::size_t>(std::countr_zero(event.elements))];
    context_.emit(event);
  }
}

void VectorDatapath::write_lanes(int vd, int chunk, const Chunk& value, LaneMask lanes) {
  Chunk& target = state_.vectors[vd][chunk];
  if (lanes == kAllLanes) {
    target = value;
  } else {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if ((lanes >> lane & 1) != 0) target.lanes[lane] = value.lanes[lane];
    }
  }
  report(ValueWritten::Place::kVector, vd, chunk, target);
}

void VectorDatapath::write_scalar(int index, E8M15 value) {
  state_.scalars[index] = value;
  report(ValueWritten::Place::kScalar, index, 0, value);
}

void VectorDatapath::write_predicate(int pr, int chunk, LaneMask value, LaneMask lanes) {
  LaneMask& target = state_.predicates[pr][chunk];
  target = static_cast<LaneMask>((target & ~lanes) | (value & lanes));
  report(ValueWritten::Place::kPredicate, pr, chunk, target);
}

void VectorDatapath::load(const VectorInstruction& word, int chunk, const ChunkWords& words) {
  Chunk& target = state_.vectors[word.vd][chunk];
  if (word.dt == DataType::kFp16) {
    context_.lanes().from_fp16(words[0], target);
  } else {
    context_.lanes().from_fp32(words, target);
  }
  report(ValueWritten::Place::kVector, word.vd, chunk, target);
}

ChunkWords VectorDatapath::store(const VectorInstruction& word, int chunk, int to, Cycle cycle) {
  const Chunk& source = state_.vectors[word.vd][chunk];
  if (word.dt == DataType::kFp32) return context_.lanes().to_fp32(source);
  ChunkWords words;
  if (const LaneMask clamped = context_.lanes().to_fp16(source, words[0]); clamped != 0) {
    context_.emit(Saturated{cycle, node_, Saturated::Where::kL1Word, to, clamped, {}});
  }
  return words;
}

void VectorDatapath::move(const KernelStep& step, Cycle cycle) {
  switch (step.instruction.op) {
    case VectorOp::kCvt: convert(step, cycle); break;
    case VectorOp::kShuf: shuffle(step.instruction); break;
    default: broadcast(step.instruction); break;
  }
}

void VectorDatapath::convert(const KernelStep& step, Cycle cycle) {
  const VectorInstruction& word = step.instruction;
  const bool rounds = word.dt == DataType::kFp16;
  // The fp16 converter has a register in front of it, so it sees what was read a chunk earlier.
  const bool lags = rounds && context_.errata().fp16_convert_lags;
  Chunk earlier = state_.vectors[step.latches.a_register][step.latches.a_chunk];
  for (int chunk = 0; chunk < state_.chunks(); ++chunk) {
    Chunk value = state_.vectors[word.va][chunk];
    if (lags) std::swap(value, earlier);
    if (rounds) {
      Word halves;
      if (const LaneMask clamped = context_.lanes().to_fp16(value, halves); clamped != 0) {
        context_.emit(Saturated{cycle,
                                node_,
                                Saturated::Where::kRegisterChunk,
                                word.vd * kRegisterChunks + chunk,
                                clamped,
                                {}});
      }
      context_.lanes().from_fp16(halves, value);
    }
    write_lanes(word.vd, chunk, value, kAllLanes);
  }
}

void VectorDatapath::shuffle(const VectorInstruction& word) {
  const auto amount = static_cast<std::ptrdiff_t>(state_.scalars[word.vb].bits % kLanes);
  const int pm = context_.errata().shuffle_not_predicated ? 0 : word.pm;
  for (int chunk = 0; chunk < state_.chunks(); ++chunk) {
    const auto& source = state_.vectors[word.va][chunk].lanes;
    Chunk rotated;
    std::ranges::rotate_copy(source, source.begin() + amount, rotated.lanes.begin());
    write_lanes(word.vd, chunk, rotated, state_.enabled_lanes(word.pr, pm, chunk));
  }
}

void VectorDatapath::broadcast(const VectorInstruction& word) {
  if (broadcasts_to_scalar(word)) {
    write_scalar(word.vd, context_.lanes().to_scalar(state_.vectors[word.va][0].lanes[0]));
    return;
  }
  const Chunk value = splat(widen(state_.scalars[word.va]));
  for (int chunk = 0; chunk < state_.chunks(); ++chunk)
    write_lanes(word.vd, chunk, value, kAllLanes);
}

}  // namespace ktsim
