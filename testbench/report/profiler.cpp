// Turns events into a profile.
#include "testbench/report/profiler.h"

#include <algorithm>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"

namespace ktsim {

Use use_of(Activity activity) {
  switch (activity) {
    case Activity::kIdle: return Use::kIdle;
    case Activity::kBusy: return Use::kBusy;
    case Activity::kWaitsForMemory: return Use::kMemory;
    case Activity::kWaitsForLink: return Use::kLink;
    case Activity::kWaitsForBank: return Use::kBank;
    case Activity::kWaitsForResults: break;
  }
  return Use::kDependency;
}

void Profile::list_counts(std::vector<std::int64_t*>& all) {
  all.insert(all.end(), {&macs, &bytes_read, &bytes_written});
  for (UnitProfile& unit : units) {
    all.push_back(&unit.instructions);
    for (Cycles& cycles : unit.cycles) all.push_back(&cycles);
  }
  for (LinkProfile& link : links) all.push_back(&link.flits);
  for (BankProfile& bank : banks) all.insert(all.end(), {&bank.reads, &bank.writes});
  for (RamProfile& ram : rams) {
    auto& [count, stalled, would_stall] = ram.conflicts;
    all.insert(all.end(), {&count, &stalled, &would_stall});
  }
}

Profiler::Profiler(Context& context, Profile& profile) : profile_(profile) {
  const MeshMap& map = context.machine().map;
  for (const NodeId node : map.units()) {
    index_of_[node.packed()] = units_.size();
    UnitState& unit = units_.emplace_back();
    profile.units.push_back({node, map.kind(node)});
    for (const BankId bank : banks_of(context.machine(), node)) {
      if (bank.bank == 0)
        unit.first_banks[static_cast<std::size_t>(bank.side)] = profile.banks.size();
      profile.banks.push_back({bank});
    }
    for (const BankId side : sides_of(context.machine(), node)) {
      unit.first_rams[static_cast<std::size_t>(side.side)] = profile.rams.size();
      for (int ram = 0; ram < shape_of(context.machine(), side).rams; ++ram)
        profile.rams.push_back({side, ram});
    }
  }
  for (const Link& link : mesh_links(map)) profile.links.push_back({link});
  context.events()
      .attach<RoundBegan, RoundEnded, TimeReached, ActivityChanged, CreditChanged, InstructionBegan,
              RunMoved, BankAccessed, MemoryAccessed>(*this);
  context.events().attach_unconverted<RamConflict>(*this);
}

void Profiler::on(const RoundBegan& event) {
  count_until(event.cycle);
  for (UnitState& unit : units_) unit.since = event.cycle;
  std::erase_if(starved_, [](Interval interval) { return is_known(interval.until); });
  in_round_ = true;
}

void Profiler::on(const RoundEnded& event) {
  count_until(event.cycle);
  for (std::size_t unit = 0; unit < units_.size(); ++unit) count(unit, event.cycle, false);
  in_round_ = false;
}

void Profiler::on(const ActivityChanged& event) {
  units_[index_of_[event.node.packed()]].changes.push_back(event);
}

void Profiler::on(const CreditChanged& event) {
  if (event.starved) {
    starved_.push_back({event.cycle, kNever});
  } else {
    starved_.back().until = event.cycle;
  }
}

void Profiler::on(const InstructionBegan& event) {
  ++profile_.units[index_of_[event.node.packed()]].instructions;
  profile_.macs += event.instruction.traits().macs;
}

void Profiler::on(const BankAccessed& event) {
  const UnitState& unit = units_[index_of_[event.bank.node.packed()]];
  const std::size_t first = unit.first_banks[static_cast<std::size_t>(event.bank.side)];
  BankProfile& bank = profile_.banks[first + static_cast<std::size_t>(event.bank.bank)];
  (event.write ? bank.writes : bank.reads) += event.access.accesses;
}

void Profiler::on(const MemoryAccessed& event) {
  (event.write ? profile_.bytes_written : profile_.bytes_read) +=
      static_cast<std::int64_t>(event.bytes);
}

void Profiler::on(const RamConflict& event) {
  UnitState& unit = units_[index_of_[event.bank.node.packed()]];
  const std::size_t first = unit.first_rams[static_cast<std::size_t>(event.bank.side)];
  Conflicts& conflicts = profile_.rams[first + static_cast<std::size_t>(event.ram)].conflicts;
  ++conflicts.count;
  if (event.stalls) {
    conflicts.stalled += event.wait;
    return;
  }
  // A unit has one way in, so the waits of its writes would overlap.
  const Cycle from = std::max(event.cycle, unit.would_wait_until);
  unit.would_wait_until = std::max(from, event.cycle + event.wait);
  conflicts.would_stall += unit.would_wait_until - from;
}

void Profiler::count_until(Cycle cycle) {
  for (std::size_t index = 0; index < units_.size(); ++index) {
    UnitState& unit = units_[index];
    for (; !unit.changes.empty() && unit.changes.front().cycle < cycle; unit.changes.pop_front()) {
      if (in_round_) count(index, unit.changes.front().cycle, true);
      unit.activity = unit.changes.front().activity;
    }
  }
}

void Profiler::count(std::size_t unit, Cycle end, bool work_follows) {
  UnitState& state = units_[unit];
  UnitProfile& totals = profile_.units[unit];
  const Interval interval{state.since, std::max(state.since, end)};
  state.since = interval.until;
  // A unit that is idle with more of its round still to come is waiting for the dispatch agent.
  if (state.activity == Activity::kIdle && work_follows) {
    const Cycles starved = starved_within(interval);
    totals[Use::kCredit] += starved;
    totals[Use::kDispatch] += interval.until - interval.from - starved;
  } else {
    totals[use_of(state.activity)] += interval.until - interval.from;
  }
}

Cycles Profiler::starved_within(Interval interval) const {
  Cycles sum = 0;
  for (const Interval& each : starved_) {
    sum += std::max<Cycles>(
        std::min(each.until, interval.until) - std::max(each.from, interval.from), 0);
  }
  return sum;
}

}  // namespace ktsim
