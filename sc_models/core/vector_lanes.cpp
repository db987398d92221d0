// Moves beats through the stages and writes them back, each at the hardware's cycle.
#include "sc_models/core/vector_lanes.h"

#include "sc_models/core/vector_pipeline.h"

namespace ktsim {
namespace {

using vector_pipeline::kGatherCycles;
using enum Collision::Kind;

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

[[gnu::always_inline]] inline void VectorLanes::retire_through(Cycle cycle) {
  for (; retired_ != beats_.size() && beats_[retired_].written() <= cycle; ++retired_) {
    Beat& beat = beats_[retired_];
    if (!beat.compares && pending_[beat.target] != 0) --pending_[beat.target];
    if (datapath_ != nullptr) write(beat);
  }
}

Cycle VectorLanes::catch_up(Cycle cycle) {
  retire_through(cycle);
  return in_flight().empty() ? kNever : beats_.back().written();
}

Cycle VectorLanes::configure(const KernelStep& step, Cycle execute) {
  if (!errata_.chain_operands_replaced && !in_flight().empty()) {
    const int last = beats_.back().depth - 1;
    execute = std::max(execute, beats_.back().reaches(last) - last * kGatherCycles);
  }
  stages_[0] = step.chain.stages[0];
  for (int stage = 1; stage < step.chain.depth; ++stage) {
    execute = execute + kGatherCycles;
    for (Beat& beat : in_flight()) evaluate_through(beat, execute);
    check_stage(step, stage, execute);
    stages_[stage] = step.chain.stages[stage];
  }
  return execute;
}

Cycle VectorLanes::await_operands(const KernelStep& step, Cycle cycle) {
  const Chain& chain = step.chain;
  if (!errata_.predicate_not_ready && step.result.pm != 0) {
    // A beat reads its mask as it reaches the lanes.
    cycle = std::max(cycle, compares_[step.result.pr].last_written() + 1 - kIssueToLanes);
  }
  const auto [a, b, c] = chain.operands;
  Collision wait{kRegisterWait, cycle, step.origin.node, {}, step.origin};
  retire_through(cycle - 1);
  while (pending_[a] + pending_[b] + pending_[c] + pending_[chain.vd] != 0 &&
         !in_flight().empty()) {
    wait.earlier = in_flight().front().origin;
    wait.index = in_flight().front().target;
    cycle = in_flight().front().written() + 1;
    retire_through(cycle - 1);
  }
  wait.slack = wait.cycle - cycle;
  if (wait.slack < 0) report_(wait);
  return cycle;
}

Cycle VectorLanes::issue(const KernelStep& step, Cycle first) {
  const Chain& chain = step.chain;
  const int beats = step.chunks * chain.depth;
  last_issuer_ = step.origin;
  if (chain.discarded) return last_issue_ = first + (beats - 1);
  static_assert(kIssueToLanes + kLongestChain * kStageCycles < kMostInFlight);
  if (retired_ == beats_.size() || retired_ >= kMostInFlight) {
    beats_.erase(beats_.begin(), beats_.end() - std::ssize(in_flight()));
    retired_ = 0;
  }
  check_operands(step, first);
  check_mask(step, first);
  const bool compares = step.result.file == Flow::File::kPredicate;
  int& pending = pending_[chain.vd];
  const int count_mask = errata_.d4_scoreboard_wraps ? kScoreboardStates - 1 : ~0;
  Cycle cycle = first;
  for (int chunk = 0; chunk < step.chunks; ++chunk) {
    for (int phase = 0; phase < chain.depth; ++phase, cycle = cycle + 1) {
      retire_through(cycle);
      pending = (pending + (compares ? 0 : 1)) & count_mask;
      Beat& beat = beats_.emplace_back();
      beat.origin = step.origin;
      beat.issued = cycle;
      beat.depth = static_cast<std::uint8_t>(chain.depth);
      beat.chunk = static_cast<std::uint8_t>(chunk);
      beat.phase = static_cast<std::uint8_t>(phase);
      beat.target = static_cast<std::uint8_t>(step.result.target);
      beat.compares = compares;
      if (datapath_ != nullptr) evaluate_first_stage(step, beat);
    }
  }
  last_issue_ = cycle - 1;
  if (compares) {
    compares_[step.result.target] = {step.origin, beats_.back().written() - (beats - 1), beats,
                                     step.chunks};
  }
  return last_issue_;
}

void VectorLanes::evaluate_first_stage(const KernelStep& step, Beat& beat) {
  datapath_->run_stage(stages_[0], {step.origin, beat.chunk},
                       datapath_->operands_of(step.chain, beat.chunk), {&value_of(beat), 1},
                       {&beat.compared, 1});
  // The mask is read a cycle after the operands.
  retire_through(beat.issued + 1);
  const int width = kChunkLanes / beat.depth;
  beat.lanes = static_cast<LaneMask>(((1U << width) - 1) << (beat.phase * width)) &
               step.result.written_lanes(datapath_->state(), beat.chunk);
}

Cycle VectorLanes::await_predicate(const KernelStep& step, int pr, Cycle cycle) {
  const Compare& compare = compares_[pr];
  if (!errata_.predicate_not_ready) {
    cycle = std::max(cycle, compare.last_written() + 1);
  } else if (compare.beats != 0) {
    const int beats = compare.beats / compare.chunks * std::min(compare.chunks, step.chunks);
    report_({kPredicate, cycle, step.origin.node, compare.origin, step.origin, pr,
             cycle - (compare.first_written + beats)});
  }
  retire_through(cycle - 1);
  return cycle;
}

Cycle VectorLanes::await_empty(const KernelStep& step, Cycle cycle) {
  const Cycle empty = last_issue_ + kIssueToEmpty;
  if (cycle < empty) {
    report_({kLaneDrain, cycle, step.origin.node, last_issuer_, step.origin, 0, cycle - empty});
  }
  retire_through(kNever);
  return std::max(cycle, empty);
}

Cycle VectorLanes::reduce(const KernelStep& step, Cycle first) {
  retire_through(kNever);
  // One more beat folds the slots, once all others have left.
  last_issue_ = first + (reduction_beats(step) - 1) + kIssueToEmpty;
  last_issuer_ = step.origin;
  return last_issue_ + kIssueToFold;
}

void VectorLanes::evaluate_through(Beat& beat, Cycle cycle) {
  // Only a faulty word puts a vector selector on a later stage.
  static constexpr Chunk kNothing{};
  constexpr Operand kNoVector{&kNothing, 0};
  for (; beat.stages_done < beat.depth && beat.reaches(beat.stages_done) <= cycle;
       ++beat.stages_done) {
    if (datapath_ == nullptr) continue;
    datapath_->run_stage(stages_[beat.stages_done], {beat.origin, beat.chunk},
                         {kNoVector, kNoVector, kNoVector}, {&value_of(beat), 1},
                         {&beat.compared, 1});
  }
}

void VectorLanes::write(Beat& beat) {
  evaluate_through(beat, kNever);
  datapath_->attribute(beat.origin, beat.written());
  if (beat.compares) {
    datapath_->write_predicate(beat.target, beat.chunk, beat.compared, beat.lanes);
  } else {
    datapath_->write_lanes(beat.target, beat.chunk, value_of(beat), beat.lanes);
  }
}

void VectorLanes::check_stage(const KernelStep& step, int stage, Cycle cycle) {
  if (in_flight().empty() || !errata_.chain_operands_replaced) return;
  const Beat& last = beats_.back();
  if (stage >= last.depth || stages_[stage] == step.chain.stages[stage]) return;
  report_({kChainStage, cycle, step.origin.node, last.origin, step.origin, stage,
           cycle - last.reaches(stage)});
}

void VectorLanes::check_operands(const KernelStep& step, Cycle first) {
  if (step.chain.depth != kLongestChain) return;
  for (const Beat& beat : in_flight()) {
    const Cycles slack = first + (beat.chunk * beat.depth + beat.phase) - beat.written();
    if (slack < 0 && !beat.compares && beat.chunk < step.chunks && step.result.reads(beat.target)) {
      report_({kScoreboard, first, step.origin.node, beat.origin, step.origin, beat.target, slack});
      return;
    }
  }
}

void VectorLanes::check_mask(const KernelStep& step, Cycle first) const {
  const Compare& compare = compares_[step.result.pr];
  if (!errata_.predicate_not_ready || step.result.pm == 0 || compare.beats == 0) return;
  // Both run a beat a cycle, so every beat has the first one's slack.
  report_({kPredicate, first, step.origin.node, compare.origin, step.origin, step.result.pr,
           first + (kIssueToLanes - 1) - compare.first_written});
}

}  // namespace ktsim
