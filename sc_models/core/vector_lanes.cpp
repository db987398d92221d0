// Moves beats through the stages and writes them back, each at the hardware's cycle.
#include "sc_models/core/vector_lanes.h"

namespace ktsim {
namespace {

/// The issue register and the register file's read.
constexpr Cycles kIssueToLanes = 2;
/// The depth of one lane's ALU.
constexpr Cycles kStageCycles = 15;
/// A beat's tag runs through a delay line for the longest chain, whatever the mode, and then
/// through one for the reduction's accumulator. The lanes count as empty only behind that.
constexpr Cycles kIssueToEmpty = kIssueToLanes + kLongestChain * kStageCycles + 16 + 1;
/// Sixteen slots fold in four levels.
constexpr Cycles kIssueToFold = kIssueToLanes + 4 * kStageCycles;
/// The scoreboard counts a register's beats in five bits.
constexpr int kScoreboardStates = 32;

}  // namespace

Cycle VectorLanes::Beat::reaches(int stage) const {
  return issued + kIssueToLanes + stage * kStageCycles;
}

Cycle VectorLanes::empty_at() const { return last_issue_ + kIssueToEmpty; }

Cycle VectorLanes::configure(const Chain& chain, Cycle execute) {
  if (!errata_.chain_operands_replaced && !beats_.empty()) {
    const int last = beats_.back().depth - 1;
    execute = std::max(execute, beats_.back().reaches(last) - last * kGatherCycles);
  }
  stages_[0] = chain.stages[0];
  for (int stage = 1; stage < chain.depth; ++stage) {
    execute = execute + kGatherCycles;
    for (Beat& beat : beats_) evaluate_through(beat, execute);
    stages_[stage] = chain.stages[stage];
  }
  return execute;
}

Cycle VectorLanes::await_operands(const Chain& chain, Cycle cycle) {
  if (!errata_.predicate_not_ready && chain.pm != 0 && !chain.compares) {
    // A beat reads its mask as it reaches the lanes.
    cycle = std::max(cycle, predicate_written(chain.pr) + 1 - kIssueToLanes);
  }
  const auto [a, b, c] = chain.operands;
  retire_through(cycle - 1);
  while (pending_[a] + pending_[b] + pending_[c] + pending_[chain.vd] != 0 && !beats_.empty()) {
    cycle = beats_.front().written() + 1;
    retire_through(cycle - 1);
  }
  return cycle;
}

Cycle VectorLanes::issue(const Chain& chain, Cycle first) {
  const VectorState& state = datapath_.state();
  const int width = kChunkLanes / chain.depth;
  last_issue_ = first - 1;
  for (int chunk = 0; chunk < state.chunks(); ++chunk) {
    for (int phase = 0; phase < chain.depth; ++phase) {
      last_issue_ = last_issue_ + 1;
      if (chain.discarded) continue;
      retire_through(last_issue_);
      if (!chain.compares) ++pending_[chain.vd];
      if (errata_.d4_scoreboard_wraps) pending_[chain.vd] %= kScoreboardStates;

      Beat& beat = beats_.emplace_back(Beat{.value = {},
                                            .issued = last_issue_,
                                            .depth = chain.depth,
                                            .stages_done = 1,
                                            .chunk = chunk,
                                            .target = chain.compares ? chain.pr : chain.vd,
                                            .compares = chain.compares});
      datapath_.run_stage(stages_[0], datapath_.operands_of(chain, chunk), {&beat.value, 1},
                          {&beat.compared, 1});
      // The mask is read a cycle after the operands.
      retire_through(last_issue_ + 1);
      beat.lanes = static_cast<LaneMask>(((1U << width) - 1) << (phase * width)) &
                   state.live_lanes(chunk) &
                   state.enabled_lanes(chain.pr, chain.compares ? 0 : chain.pm, chunk);
    }
  }
  return last_issue_;
}

Cycle VectorLanes::await_predicate(int pr, Cycle cycle) {
  if (!errata_.predicate_not_ready) cycle = std::max(cycle, predicate_written(pr) + 1);
  retire_through(cycle - 1);
  return cycle;
}

Cycle VectorLanes::reduce(int beats, Cycle first) {
  drain();
  last_issue_ = first + (beats - 1);
  // One more beat folds the slots, once all others have left.
  last_issue_ = empty_at();
  return last_issue_ + kIssueToFold;
}

void VectorLanes::evaluate_through(Beat& beat, Cycle cycle) {
  // Only a faulty word puts a vector selector on a later stage.
  static constexpr Chunk kNothing{};
  constexpr Operand kNoVector{&kNothing, 0};
  while (beat.stages_done < beat.depth && beat.reaches(beat.stages_done) <= cycle) {
    datapath_.run_stage(stages_[beat.stages_done++], {kNoVector, kNoVector, kNoVector},
                        {&beat.value, 1}, {&beat.compared, 1});
  }
}

void VectorLanes::retire_through(Cycle cycle) {
  while (!beats_.empty() && beats_.front().written() <= cycle) {
    Beat& beat = beats_.front();
    evaluate_through(beat, kNever);
    if (beat.compares) {
      datapath_.write_predicate(beat.target, beat.chunk, beat.compared, beat.lanes);
    } else {
      datapath_.write_lanes(beat.target, beat.chunk, beat.value, beat.lanes);
      if (pending_[beat.target] != 0) --pending_[beat.target];
    }
    beats_.pop_front();
  }
}

Cycle VectorLanes::predicate_written(int pr) const {
  Cycle written = kLongAgo;
  for (const Beat& beat : beats_) {
    if (beat.compares && beat.target == pr) written = beat.written();
  }
  return written;
}

}  // namespace ktsim
