// Sorts bank accesses into bins of time.
#include "testbench/trace/bank_history.h"

#include <algorithm>
#include <functional>

#include "isa/cluster/sweep.h"

namespace ktsim {
namespace {

template <class Value, class Join>
void join_bins(std::array<Value, BankHistory::kBins>& bins, Join join) {
  for (std::size_t bin = 0; bin < bins.size() / 2; ++bin)
    bins[bin] = static_cast<Value>(join(bins[2 * bin], bins[2 * bin + 1]));
  std::fill(bins.begin() + bins.size() / 2, bins.end(), Value{});
}

}  // namespace

BankHistory::BankHistory(Context& context, const TraceScope& scope)
    : machine_(context.machine()), clocks_(context.clocks()), scope_(scope) {
  context.events()
      .attach<RoundBegan, RoundEnded, BankAccessed, SweepComputed, BankCollision, RamConflict>(
          *this);
}

void BankHistory::on(const RoundBegan& event) {
  const TraceFilter& filter = scope_.filter();
  const Cycle first =
      std::max(event.cycle + std::clamp<Cycles>(filter.cycles.first, 0, kNever.count / 4),
               Cycle{filter.absolute.first});
  // The round before may have ended before its first cycle in scope.
  if (!rounds_.empty() && rounds_.back().began >= event.cycle) rounds_.pop_back();
  if (scope_.has(first)) rounds_.push_back({first, length_, event.round, first - event.cycle});
}

void BankHistory::on(const RoundEnded& event) {
  if (scope_.has(event.cycle - 1)) bin_of(event.cycle - 1);
}

void BankHistory::on(const BankAccessed& event) {
  // A sweep's access spans its whole operand. `SweepComputed` tells which entry is read when.
  const BankAccess& access = event.access;
  if (access.use == BankUse::kSweep) return;
  mark(event.bank, access.first_entry, access.from, mark_of(access.use));
}

void BankHistory::on(const SweepComputed& event) {
  const Sweep& sweep = event.sweep;
  const int pace = sweep.pace();
  for (const Side side : {Side::kA, Side::kB}) {
    const BankId bank = bank_of(event.origin.node, sweep.first_operand(side));
    for (int issue = event.first; issue < event.end; ++issue) {
      const Cycle cycle =
          clocks_.in_mesh(Domain::kCluster, event.cycle + Cycles{issue - event.first} * pace);
      const int entry = sweep.operand(side, issue).entry;
      mark(bank, entry, cycle, mark_of(BankUse::kSweep));
      if (sweep.is_pair(issue)) {
        mark(bank, (entry + 1) % machine_.l1_bank_entries, cycle, mark_of(BankUse::kSweep));
      }
    }
  }
}

void BankHistory::on(const BankCollision& event) {
  mark(event.bank, event.entry, event.cycle, kCollision);
}

void BankHistory::on(const RamConflict& event) {
  mark(event.bank, event.entry, event.cycle, kConflict);
}

void BankHistory::coarsen() {
  ++bin_shift_;
  for (auto& [id, rams] : rams_) {
    for (Ram& ram : rams) {
      join_bins(ram.accesses, std::plus());
      join_bins(ram.has_conflict, std::logical_or());
    }
  }
  for (auto& [id, bank] : banks_) {
    for (auto& bins : bank.entries) join_bins(bins, std::bit_or());
  }
}

std::size_t BankHistory::bin_of(Cycle cycle) {
  // A sweep is computed lazily, so it can be reported after its round.
  const auto round = std::find_if(rounds_.rbegin(), rounds_.rend(),
                                  [&](const Round& each) { return each.began <= cycle; });
  const Cycles time = round == rounds_.rend() ? 0 : round->start + (cycle - round->began);
  length_ = std::max(length_, time + 1);
  while (time >> bin_shift_ >= Cycles{kBins}) coarsen();
  return static_cast<std::size_t>(time >> bin_shift_);
}

void BankHistory::mark(BankId id, int entry, Cycle cycle, Marks marks) {
  if (!is_known(cycle) || !scope_.filter().has(id.node) || !scope_.has(cycle)) return;
  Bank& bank = banks_[id];
  if (bank.rams == nullptr) {
    bank.shape = shape_of(machine_, id);
    bank.rams = &rams_[{id.node, id.side}];
    bank.rams->resize(static_cast<std::size_t>(bank.shape.rams));
  }
  if (marks == kCollision) ++bank.collisions;
  const std::size_t bin = bin_of(cycle);
  const auto index = static_cast<std::size_t>(entry);
  if (index >= bank.entries.size()) bank.entries.resize(index + 1);
  bank.entries[index][bin] |= marks;
  Ram& ram = (*bank.rams)[static_cast<std::size_t>(
      bank.shape.ram_of(bank.shape.index_of(id.bank, entry)))];
  if (marks == kConflict) {
    ++ram.conflicts;
    ram.has_conflict[bin] = true;
  } else if (marks != kCollision) {
    ++ram.accesses[bin];
  }
}

}  // namespace ktsim
