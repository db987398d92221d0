// When a cluster's array issues, and so which L1 contents each issue sees.
#pragma once

#include <optional>
#include <vector>

#include "isa/cluster/sweep.h"
#include "isa/unit/bank.h"
#include "sc_models/core/cluster_pipeline.h"
#include "sc_models/core/cycle_counter.h"
#include "sc_models/core/drain_queue.h"

namespace ktsim {

class Archive;

/// Issues are only counted as time passes. Their arithmetic is done when something can disturb or
/// observe it: a write to a bank that they read, an emitted word, or the end of the sweep.
class SweepEngine final : private ReadSchedule {
 public:
  /// `banks` holds side A, then side B.
  SweepEngine(const Context& context, std::vector<BankPort*> banks, Tile& tile, DrainQueue& drain,
              Agenda& agenda);

  /// True while issues are left and nothing holds them up.
  [[nodiscard]] bool issuing() const { return sweep_.has_value() && !drain_.at_limit(); }
  /// The first cycle in which the sequencer sees the array empty. `kNever` while issues are left.
  [[nodiscard]] Cycle array_free_at() const;
  /// The same for the array and the accumulator.
  [[nodiscard]] Cycle all_free_at() const;
  /// The cycles in which the sequencer has seen either at work.
  [[nodiscard]] const CycleCounter& busy_counter() const { return busy_; }
  void count_busy(Cycles cycles) { busy_.add(cycles); }

  void start(const Sweep& sweep, const Origin& origin, Cycle first_issue);
  void step(Cycle cycle);
  /// An entry whose last word is taken in `cycle`, after that cycle's `step`.
  Service write(L1Place place, const Entry& entry, const Flit& last_word, Cycle cycle);
  /// True if the sweep has yet to read the entry. It asks for a step when that may have changed.
  bool still_reads(L1Place place);
  [[nodiscard]] bool emitting() const { return sweep_ && sweep_->instruction().emit; }
  /// Of the latest sweep.
  [[nodiscard]] const Origin& origin() const { return origin_; }
  /// Something other than a sweep gives the accumulator a command.
  void use_accumulator(Cycle command);

  void persist(Archive& archive);

 private:
  [[nodiscard]] Reads reads_in(BankSide side, Cycle cycle) const override;
  BankPort& bank(Side side) { return *banks_[side == Side::kA ? 0 : 1]; }
  void issue_through(const Sweep& sweep, Cycle cycle);
  /// Does the arithmetic of the issues before `end`.
  void compute(const Sweep& sweep, int end);

  const Context& context_;
  ClusterPipeline pipeline_;
  std::vector<BankPort*> banks_;
  Tile& tile_;
  DrainQueue& drain_;
  Agenda& agenda_;

  std::optional<Sweep> sweep_;
  std::optional<Sweep> last_sweep_;  ///< Its last issue reads a cycle after it is over.
  Origin origin_;
  Cycles pace_ = 1;
  int issues_ = 0;
  int silent_issues_ = 0;  ///< Those before the first that emits.
  int issued_ = 0;
  int computed_ = 0;
  Cycle first_issue_ = kLongAgo;
  Cycle next_issue_ = kLongAgo;
  Cycle last_issue_ = kLongAgo;
  Cycle stalled_since_ = kNever;
  Cycle last_command_ = kLongAgo;
  CycleCounter busy_;
};

}  // namespace ktsim
