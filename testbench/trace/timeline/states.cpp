// Turns changes of activity into slices.
#include "testbench/trace/timeline/states.h"

#include <algorithm>
#include <utility>

#include "testbench/report/profiler.h"

namespace ktsim::timeline {
namespace {

/// A unit that waits for memory works for a few cycles on each word or entry that comes. Work no
/// longer than this does not end a stall's slice, or there would be a slice for every word.
constexpr Cycles kBriefWork = 8;

}  // namespace

States::States(Context& context, Tracks& tracks) : tracks_(tracks) {
  for (const NodeId node : context.machine().map.units()) {
    const TrackId track = tracks.engine(Place::node(node), Engine::kState);
    if (track != kHidden) units_[node].track = track;
  }
  context.events().attach<ActivityChanged, CreditChanged>(*this);
}

void States::on(const ActivityChanged& event) {
  const auto unit = units_.find(event.node);
  if (unit != units_.end()) unit->second.changes.push_back(event);
}

void States::on(const CreditChanged& event) {
  if (event.starved) {
    starved_.push_back({event.cycle, kNever});
  } else if (!starved_.empty()) {
    starved_.back().end = event.cycle;
    add_starvation(starved_.back());
  }
}

void States::begin_round(Cycle cycle) {
  advance(cycle);
  for (auto& [node, unit] : units_) unit.since = cycle;
  std::erase_if(starved_, [](Stretch stretch) { return is_known(stretch.end); });
  in_round_ = true;
}

void States::end_round(Cycle cycle) {
  advance(cycle);
  for (auto& [node, unit] : units_) {
    account(unit, cycle, false);
    hand_over(unit);
  }
  in_round_ = false;
}

void States::advance(Cycle cycle) {
  for (auto& [node, unit] : units_) {
    for (; !unit.changes.empty() && unit.changes.front().cycle < cycle; unit.changes.pop_front()) {
      if (in_round_) account(unit, unit.changes.front().cycle, true);
      unit.activity = unit.changes.front().activity;
    }
  }
}

void States::finish(Cycle end) {
  if (in_round_) end_round(end);
  if (!starved_.empty() && !is_known(starved_.back().end)) {
    add_starvation({starved_.back().begin, end});
  }
}

void States::account(Unit& unit, Cycle end, bool work_follows) {
  Cycle from = unit.since;
  unit.since = std::max(from, end);
  if (unit.activity != Activity::kIdle) {
    add(unit, {from, end}, use_of(unit.activity));
  } else if (work_follows) {
    for (const Stretch& starved : starved_) {
      const Stretch both{std::max(starved.begin, from), std::min(starved.end, end)};
      if (both.end <= both.begin) continue;
      add(unit, {from, both.begin}, Use::kDispatch);
      add(unit, both, Use::kCredit);
      from = both.end;
    }
    add(unit, {from, end}, Use::kDispatch);
  }
}

void States::add(Unit& unit, Stretch stretch, Use use) {
  const auto [begin, end] = stretch;
  if (end <= begin) return;
  const std::optional<Slice>& last = unit.busy ? unit.busy : unit.stall;
  if (last && last->end != begin) hand_over(unit);
  if (use == Use::kBusy) {
    if (!unit.busy) unit.busy = Slice{unit.track, begin, end, "busy", "busy"};
    unit.busy->end = end;
    return;
  }
  const std::string_view cause = to_string(use);
  if (!unit.stall || unit.stall->name != cause || begin - unit.stall->end > kBriefWork) {
    hand_over(unit);
    unit.stall = Slice{unit.track, begin, end, "stall", std::string(cause), {}, -1, "stalled"};
  }
  unit.busy.reset();
  unit.stall->end = end;
  unit.stall->count += end - begin;
}

void States::hand_over(Unit& unit) {
  if (unit.stall) tracks_.add(std::move(*unit.stall));
  if (unit.busy) tracks_.add(std::move(*unit.busy));
  unit.stall.reset();
  unit.busy.reset();
}

void States::add_starvation(Stretch stretch) {
  tracks_.add(Slice{tracks_.engine({}, Engine::kCredit), stretch.begin, stretch.end, "starved",
                    "no credit"});
}

}  // namespace ktsim::timeline
