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
  if (word.op_class() != OpClass::kSetImmediate) return;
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
  const Flow& flow = step.result;
  const bool is_whole = flow.file == Flow::File::kVector && flow.pm == 0 &&
                        flow.elements % kChunkLanes == 0 && !context_.observed<ValueWritten>();
  // Only a chain's first word reads vectors, so all of it can work in place.
  VectorRegister& values = is_whole ? state_.vectors[flow.target] : scratch_;
  Predicate compared;
  for (int index = 0; index < chain.depth; ++index) {
    run_stage(chain.stages[index], {step.origin}, operands_of(chain, 0), {values.data(), count},
              {compared.data(), count});
  }
  if (is_whole) return;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const LaneMask lanes = flow.written_lanes(state_, chunk);
    flow.file == Flow::File::kPredicate
        ? write_predicate(flow.target, chunk, compared[chunk], lanes)
        : write_lanes(flow.target, chunk, values[chunk], lanes);
  }
}

std::array<Operand, 3> VectorDatapath::operands_of(const Chain& chain, int chunk) const {
  const auto from = [&](int index) { return Operand{&state_.vectors[index][chunk]}; };
  return {from(chain.operands[0]), from(chain.operands[1]), from(chain.operands[2])};
}

void VectorDatapath::run_stage(const Stage& stage, const Work& work, std::array<Operand, 3> vectors,
                               std::span<Chunk> values, std::span<LaneMask> compared) const {
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    if (stage.sources[index] == Source::kChain) {
      vectors[index] = {values.data()};
    } else if (stage.sources[index] != Source::kVector) {
      constants_[index].lanes.fill(stage.constants[index]);
      vectors[index] = {&constants_[index], 0};
    }
  }
  const auto& [a, b, c] = vectors;
  const bool compares = is_compare(stage.op);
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
  report(ValueWritten::Place::kVector, vd, chunk, target, lanes);
}

void VectorDatapath::write_scalar(int index, E8M15 value) {
  state_.scalars[index] = value;
  report(ValueWritten::Place::kScalar, index, 0, value);
}

void VectorDatapath::write_predicate(int pr, int chunk, LaneMask value, LaneMask lanes) {
  LaneMask& target = state_.predicates[pr][chunk];
  target = static_cast<LaneMask>((target & ~lanes) | (value & lanes));
  report(ValueWritten::Place::kPredicate, pr, chunk, target, lanes);
}

void VectorDatapath::load(const VectorInstruction& word, const WordMove& move, const Word& value) {
  Chunk& target = state_.vectors[word.vd][move.chunk];
  if (word.dt == DataType::kFp16) {
    context_.lanes().from_fp16(value, target);
  } else {
    chunk_words_[static_cast<std::size_t>(move.part)] = value;
    if (!move.ends_chunk) return;
    context_.lanes().from_fp32(chunk_words_, target);
  }
  report(ValueWritten::Place::kVector, word.vd, move.chunk, target);
}

const Word& VectorDatapath::store(const VectorInstruction& word, const WordMove& move,
                                  Cycle cycle) {
  const Chunk& source = state_.vectors[word.vd][move.chunk];
  if (word.dt == DataType::kFp32) {
    if (move.part == 0) chunk_words_ = context_.lanes().to_fp32(source);
  } else if (const LaneMask clamped = context_.lanes().to_fp16(source, chunk_words_[0]);
             clamped != 0) {
    context_.emit(Saturated{cycle, node_, Saturated::Where::kL1Word, move.l1, clamped, {}});
  }
  return chunk_words_[static_cast<std::size_t>(move.part)];
}

void VectorDatapath::move(const Flow& flow, Cycle cycle) {
  const auto source = [&](int chunk) {
    return flow.vectors != 0 ? state_.vectors[std::countr_zero(flow.vectors)][chunk]
                             : splat(widen(state_.scalars[std::countr_zero(flow.scalars)]));
  };
  if (flow.file == Flow::File::kScalar)
    return write_scalar(flow.target, context_.lanes().to_scalar(source(0).lanes[0]));
  Chunk earlier = flow.lag ? state_.vectors[flow.lag->vector][flow.lag->chunk] : Chunk{};
  for (int chunk = 0; chunk < flow.chunks(); ++chunk) {
    Chunk value = source(chunk);
    if (flow.lag) std::swap(value, earlier);
    if (flow.through_fp16) {
      Word halves;
      if (const LaneMask clamped = context_.lanes().to_fp16(value, halves); clamped != 0) {
        const int index = flow.target * kRegisterChunks + chunk;
        context_.emit(
            Saturated{cycle, node_, Saturated::Where::kRegisterChunk, index, clamped, {}});
      }
      context_.lanes().from_fp16(halves, value);
    }
    std::rotate(value.lanes.begin(), value.lanes.begin() + flow.rotation, value.lanes.end());
    write_lanes(flow.target, chunk, value, flow.written_lanes(state_, chunk));
  }
}

}  // namespace ktsim
