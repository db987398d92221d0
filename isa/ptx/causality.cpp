// Lanes that know the same share one clock, so a whole warp mostly costs what one thread does.
#include "isa/ptx/causality.h"

#include <algorithm>
#include <utility>

namespace ktsim::ptx {
namespace {

using Clock = Causality::Clock;

/// Words share so many clocks. Two flags that meet in one can hide a race, but never make one up.
constexpr std::uint64_t kLocations = 4093;

bool covers(const Clock& one, const Clock& other) {
  return !other || one == other || (one && std::ranges::equal(*one, *other, std::greater_equal()));
}

Clock joined(const Clock& one, const Clock& other) {
  if (covers(one, other)) return one;
  if (covers(other, one)) return other;
  auto both = std::make_shared<std::vector<std::uint32_t>>(one->size());
  std::ranges::transform(*one, *other, both->begin(), std::ranges::max);
  return both;
}

}  // namespace

void Causality::reset() {
  time_ = kLongAgo;
  std::ranges::fill(warps_, WarpState{});
  synchronise();
}

bool Causality::is_ordered(std::uint32_t earlier, std::uint32_t time, std::uint32_t later) const {
  const std::uint32_t warp = later / kWarpSize;
  if (time < block_time_ || earlier == later) return true;
  if (earlier / kWarpSize == warp && time < warps_[warp].time) return true;
  return !threads_.empty() && threads_[later].known && time < (*threads_[later].known)[earlier];
}

Causality::Thread& Causality::thread(int warp, int lane) {
  threads_.resize(warps_.size() * kWarpSize);
  return threads_[warp * kWarpSize + lane];
}

void Causality::synchronise() {
  block_time_ = ++time_;
  if (threads_.empty()) return;
  threads_.clear();
  locations_.clear();
  std::ranges::fill(warps_, WarpState{});
}

void Causality::synchronise(Party party, LaneSet live) {
  if ((live & ~party.lanes) == 0) {
    warps_[party.warp].time = ++time_;
    return meet(party, live);
  }
  Clock all;
  release(party, all);
  acquire(party, all);
}

void Causality::meet(Party party, LaneSet live) {
  if ((live & ~party.lanes) == 0) warps_[party.warp].meeting_time = ++time_;
  if (threads_.empty()) return;
  Clock all;
  for_each_lane(party.lanes, [&](int lane) { all = joined(all, thread(party.warp, lane).known); });
  for_each_lane(party.lanes, [&](int lane) { thread(party.warp, lane).known = all; });
}

void Causality::add(Clock& into, Party party, const std::function<Past(const Thread&)>& past_of) {
  Clock last;
  std::array<std::uint32_t, kWarpSize> times{};
  std::uint32_t warp_time = 0;
  for_each_lane(party.lanes, [&](int lane) {
    const Past past = past_of(thread(party.warp, lane));
    if (past.known != last) into = joined(into, last = past.known);
    times[lane] = past.time;
    warp_time = std::max(warp_time, past.warp_time);
  });
  if (into.use_count() != 1) {
    into = std::make_shared<std::vector<std::uint32_t>>(
        into ? *into : std::vector<std::uint32_t>(warps_.size() * kWarpSize));
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    std::uint32_t& time = (*into)[party.warp * kWarpSize + lane];
    time = std::max({time, times[lane], warp_time});
  }
}

void Causality::release(Party party, Clock& into) {
  ++time_;
  add(into, party, [&](const Thread& own) {
    return Past{own.known, warps_[party.warp].time, time_};
  });
}

void Causality::signal(Party party, Clock& into, const Statement& statement) {
  if (statement.releases) return release(party, into);
  party.lanes &= warps_[party.warp].fenced;
  if (party.lanes != 0) add(into, party, &Thread::fenced);
}

void Causality::acquire(Party party, const Clock& from, bool is_relaxed) {
  Clock before;
  Clock after = from;
  for_each_lane(from ? party.lanes : 0, [&](int lane) {
    Thread& own = thread(party.warp, lane);
    Clock& clock = is_relaxed ? own.pending : own.known;
    if (clock != before) after = joined(before = clock, from);
    clock = after;
  });
}

void Causality::fence(Party party, const Statement& statement) {
  WarpState& warp = warps_[party.warp];
  for (LaneSet left = statement.acquires ? party.lanes : 0; left != 0;) {
    const Clock pending = thread(party.warp, std::countr_zero(left)).pending;
    LaneSet same = 0;
    for_each_lane(left, [&](int lane) {
      if (thread(party.warp, lane).pending == pending) same |= LaneSet{1} << lane;
    });
    acquire({party.warp, same}, pending);
    left &= ~same;
  }
  if (!statement.releases) return;
  ++time_;
  warp.fenced |= party.lanes;
  warp.just_fenced |= party.lanes;
  for_each_lane(party.lanes, [&](int lane) {
    Thread& own = thread(party.warp, lane);
    own.fenced = {own.known, warp.time, time_};
  });
}

void Causality::pass(Party party, std::uint64_t address, bool reads, bool writes,
                     const Statement& statement) {
  const auto key = static_cast<std::uint32_t>(address / sizeof(std::uint32_t) % kLocations);
  if (writes && (statement.releases || (party.lanes & warps_[party.warp].fenced) != 0))
    signal(party, locations_[key], statement);
  if (const auto found = locations_.find(key); reads && found != locations_.end())
    acquire(party, found->second, !statement.acquires);
}

bool Causality::take_fence(Party party) {
  LaneSet& lanes = warps_[party.warp].just_fenced;
  return (std::exchange(lanes, lanes & ~party.lanes) & party.lanes) != 0;
}

void Causality::observe(int warp, int writer, std::uint32_t time) {
  auto& own = warps_[warp].observed;
  std::ranges::transform(own, warps_[writer].observed, own.begin(), std::ranges::max);
  own[writer] = std::max(own[writer], time + 1);
}

}  // namespace ktsim::ptx
