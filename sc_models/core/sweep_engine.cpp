// Paces a sweep and evaluates it lazily.
#include "sc_models/core/sweep_engine.h"

#include <utility>

namespace ktsim {
namespace {

/// The assembled entry is written in the cycle after its last word is taken.
constexpr Cycles kTakeToWrite = 1;

}  // namespace

SweepEngine::SweepEngine(const Context& context, std::vector<BankPort*> banks, Tile& tile,
                         DrainQueue& drain, Agenda& agenda)
    : context_(context),
      pipeline_(context.machine()),
      banks_(std::move(banks)),
      tile_(tile),
      drain_(drain),
      agenda_(agenda) {}

Cycle SweepEngine::array_free_at() const {
  return sweep_ ? kNever : last_issue_ + pipeline_.issue_to_command + pipeline_.flag_delay;
}

Cycle SweepEngine::all_free_at() const {
  if (sweep_) return kNever;
  return pipeline_.idle_after(std::max(last_issue_ + pipeline_.issue_to_command, last_command_));
}

void SweepEngine::use_accumulator(Cycle command) {
  last_command_ = std::max(last_command_, command);
  busy_.cover(command + pipeline_.command_to_flag, pipeline_.idle_after(command));
}

void SweepEngine::start(const Sweep& sweep, const Origin& origin, Cycle first_issue) {
  busy_.start(first_issue);
  sweep_ = sweep;
  origin_ = origin;
  pace_ = sweep.pace();
  issues_ = sweep.issues();
  silent_issues_ = sweep.instruction().emit ? sweep.last_pass() : issues_;
  issued_ = computed_ = 0;
  first_issue_ = next_issue_ = first_issue;
  stalled_since_ = kNever;
}

void SweepEngine::step(Cycle cycle) {
  if (!sweep_) return;
  // A stall freezes the pacing counter too, so each stalled cycle delays the next issue by one.
  if (drain_.at_limit()) {
    stalled_since_ = std::min(stalled_since_, std::max(cycle, first_issue_));
    return;
  }
  if (stalled_since_ < cycle) {
    next_issue_ = next_issue_ + (cycle - stalled_since_);
    context_.emit(Collision{Collision::Kind::kEmitStall, stalled_since_, origin_.node, origin_,
                            origin_, 0, stalled_since_ - cycle});
  }
  stalled_since_ = kNever;

  issue_through(*sweep_, cycle);
  if (issued_ == issues_) {
    compute(*sweep_, issued_);
    tile_.report(0, sweep_->sub_tiles(),
                 last_issue_ + pipeline_.issue_to_command + pipeline_.command_to_write, origin_);
    last_sweep_ = std::exchange(sweep_, std::nullopt);
    busy_.stop(all_free_at());
    agenda_.again();
  } else if (context_.events().prompt()) {
    compute(*sweep_, issued_);
    agenda_.at(next_issue_);
  } else {
    const int next_event = std::max(std::min(silent_issues_, issues_ - 1), issued_);
    agenda_.at(next_issue_ + (next_event - issued_) * pace_);
  }
}

Service SweepEngine::write(L1Place place, const Entry& entry, const Flit& last_word, Cycle cycle) {
  // The issue of this cycle reads in the cycle of the write, and gets the old entry.
  if (sweep_ && sweep_->first_operand(place.side).bank == place.bank) compute(*sweep_, issued_);

  BankAccess access = BankAccess::of(cycle + kTakeToWrite, place.entry, last_word);
  access.bank = place.bank;
  return bank(place.side).offer(access, std::as_bytes(std::span(&entry, 1)), this);
}

ReadSchedule::Reads SweepEngine::reads_in(BankSide side, Cycle cycle) const {
  const Cycle issued_at = cycle - ClusterPipeline::kIssueToRead;
  const std::optional<Sweep>& sweep = sweep_ ? sweep_ : last_sweep_;
  if (!sweep) return {};
  Cycles issue = issued_ - 1;
  if (issued_at != last_issue_) {
    const Cycles ahead = issued_at - next_issue_;
    if (!sweep_ || is_known(stalled_since_) || ahead < 0 || ahead % pace_ != 0) return {};
    issue = issued_ + ahead / pace_;
  }
  if (issue < 0 || issue >= issues_) return {};
  const int entries = context_.machine().l1_bank_entries;
  const L1Place place =
      sweep->operand(side == BankSide::kA ? Side::kA : Side::kB, static_cast<int>(issue));
  const bool is_pair = sweep->is_pair(static_cast<int>(issue));
  const int alike_until = is_pair == sweep->is_pair(issues_ - 1) ? issues_ : sweep->last_pass();
  return {is_pair ? 2 : 1,
          {place.bank * entries + place.entry, place.bank * entries + (place.entry + 1) % entries},
          cycle + (pace_ == 1 ? alike_until - issue : 1)};
}

bool SweepEngine::still_reads(L1Place place) {
  const int last = sweep_ ? sweep_->last_reader(place) : -1;
  if (last < issued_) return false;
  agenda_.at(next_issue_ + (last - issued_) * pace_);
  return true;
}

void SweepEngine::issue_through(const Sweep& sweep, Cycle cycle) {
  if (cycle < next_issue_) return;
  // No step is skipped past an emitting issue, so only the last one here can be such.
  const Cycles due = (cycle - next_issue_) / pace_ + 1;
  issued_ += static_cast<int>(due);
  last_issue_ = next_issue_ + (due - 1) * pace_;
  next_issue_ = last_issue_ + pace_;
  if (issued_ > silent_issues_) {
    compute(sweep, issued_);
    const int sub_tile = issued_ - 1 - silent_issues_;
    drain_.emit(sweep.emits_words() ? std::optional(sub_tile) : std::nullopt, last_issue_);
  }
}

void SweepEngine::compute(const Sweep& sweep, int end) {
  if (computed_ == end) return;
  const Cycle until = last_issue_ + ClusterPipeline::kIssueToRead;
  const Cycle from = until - (end - 1 - computed_) * pace_;
  Cycles late = 0;
  const auto read = [&](Side side) {
    const L1Place first = sweep.first_operand(side);
    const int entries = std::min(sweep.operand_count(side), context_.machine().l1_bank_entries);
    const int reads = (end - computed_) * (context_.machine().pumped ? 2 : 1);
    const Fetched fetched = bank(side).read(
        {from, until, first.entry, entries, reads, BankUse::kSweep, origin_, first.bank});
    late = std::max(late, fetched.delay);
    return reinterpret_cast<const Entry*>(fetched.bank);
  };
  const Entry* a = read(Side::kA);
  const Entry* b = read(Side::kB);
  context_.emit(SweepComputed{from, origin_, sweep, computed_, end, a, b});
  sweep.run(computed_, end, a, b, tile_);
  computed_ = end;
  // What a bank has served late holds up all that follows.
  next_issue_ = next_issue_ + late;
  if (end == issues_) last_issue_ = last_issue_ + late;
}

}  // namespace ktsim
