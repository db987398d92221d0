// Follows each sweep's progress, and holds every write against it.
#include "testbench/hazards/cluster/cluster_races.h"

#include <algorithm>

namespace ktsim {

template <class Visit>
void ClusterRaces::for_each_operand(const Sweep& sweep, Visit visit) const {
  const Machine& machine = program_.machine();
  for (const Side side : {Side::kA, Side::kB}) {
    const L1Place first = sweep.first_operand(side);
    for (int index = 0; index < std::min(sweep.operand_count(side), machine.l1_bank_entries);
         ++index) {
      visit(L1Place::of(machine, side, first.bank, first.entry + index));
    }
  }
}

template <class Visit>
void ClusterRaces::for_each_late_read(const Live& live, L1Place place, Visit visit) {
  live.sweep.for_each_reader(place, [&](int first, int stride, int count) {
    for (int issue = first; count-- > 0; issue += stride) {
      if (issue >= live.computed) visit(issue % live.sweep.sub_tiles());
    }
  });
}

void ClusterRaces::on(const RoundBegan& /*event*/) {
  clusters_.for_each([](NodeId /*node*/, Cluster& cluster) {
    cluster.closers.clear();
    cluster.own_tile.clear();
    cluster.sums.clear();
  });
}

void ClusterRaces::began(const ClusterInstruction& instruction, const Origin& origin) {
  if (program_.is_reusing()) return;
  Cluster& cluster = clusters_[origin.node];
  cluster.instruction = instruction;
  cluster.origin = origin;
  if (!cluster.live || cluster.live->closed) return;
  const Sweep& sweep = cluster.live->sweep;
  const bool waits_for_all =
      !instruction.fuse || (sweep.emits_words() && instruction.count() >= sweep.sub_tiles());
  if (instruction.op == ClusterOp::kGemm ||
      (instruction.op == ClusterOp::kDrain && waits_for_all)) {
    cluster.closers.emplace_back(cluster.live->origin, origin);
    cluster.live->closed = true;
  }
}

void ClusterRaces::on(const TileAccessed& event) {
  if (program_.is_reusing()) return;
  Cluster& cluster = clusters_[event.node];
  const bool own = event.use != TileUse::kSum;
  for (const TileAccessed& sum : cluster.sums) {
    if (own || sum.origin.node != event.origin.node) compare_tile(sum, event);
  }
  if (!own) {
    for (const TileAccessed& access : cluster.own_tile) compare_tile(event, access);
    if (!cluster.sums.empty() && cluster.sums.back().origin == event.origin &&
        cluster.sums.back().first + cluster.sums.back().count == event.first) {
      ++cluster.sums.back().count;
      cluster.sums.back().cycle = event.cycle;
    } else {
      if (cluster.sums.size() >= kRememberedSums) cluster.sums.erase(cluster.sums.begin());
      cluster.sums.push_back(event);
    }
    return;
  }
  cluster.own_tile.push_back(event);
  if (event.use != TileUse::kSweep) return;
  if (cluster.live) cluster.sweep_before = cluster.live->origin;
  const Sweep& sweep =
      cluster.live.emplace(Live{Sweep(program_.context(), cluster.instruction), event.origin})
          .sweep;
  cluster.live->first_read = event.cycle;
  for (const Side side : {Side::kA, Side::kB}) {
    record(event.node, sweep.first_operand(side),
           std::min(sweep.operand_count(side), program_.machine().l1_bank_entries),
           {event.origin, event.cycle, BankUse::kSweep});
  }
}

void ClusterRaces::on(const SweepComputed& event) {
  if (!program_.timed() || program_.is_reusing()) return;
  Cluster& cluster = clusters_[event.origin.node];
  Live& live = *cluster.live;
  live.computed = event.end;
  live.first_read = event.cycle - Cycles{event.first} * event.sweep.pace();
  if (event.end < event.sweep.issues()) return;
  for_each_operand(live.sweep, [&](L1Place place) {
    cell(cluster, place).read.cycle = live.read_at(live.sweep.last_reader(place));
  });
}

void ClusterRaces::on(const BankAccessed& event) {
  if (!event.write || program_.is_reusing()) return;
  const BankAccess& access = event.access;
  // A shared fetch lands under the receiver's own FILL, whoever asked for it.
  const Origin origin =
      access.use == BankUse::kFill ? clusters_[event.bank.node].origin : access.origin;
  record(event.bank.node, place_of(event.bank, access.first_entry), access.entries,
         {origin, access.from, access.use});
}

inline L1Cell& ClusterRaces::cell(Cluster& cluster, L1Place place) const {
  if (cluster.cells.empty()) cluster.cells.resize(L1Place::count(program_.machine()));
  return cluster.cells[place.index(program_.machine())];
}

void ClusterRaces::record(NodeId node, L1Place first, int entries, const L1Access& access) {
  Cluster& cluster = clusters_[node];
  for (int count = 0; entries != 0; entries -= count, first.entry = 0) {
    count = std::min(entries, program_.machine().l1_bank_entries - first.entry);
    record_run(
        {&cell(cluster, first), static_cast<std::size_t>(count)}, access, program_,
        [&](int index, const L1Access& earlier, const L1Access& later) {
          // A FILL retires with its entries in place, so only a burst can get ahead of one.
          if (earlier.use == BankUse::kFill && later.use != BankUse::kBurst) return true;
          const bool in_order =
              memo_.ordered(earlier, later, [&] { return ordered(cluster, earlier, later); });
          if (!in_order || program_.timed())
            compare(node, {first.side, first.bank, first.entry + index}, earlier, later, in_order);
          return in_order;
        });
  }
}

void ClusterRaces::compare(NodeId node, L1Place place, const L1Access& earlier,
                           const L1Access& later, bool in_order) {
  Cluster& cluster = clusters_[node];
  const bool over_sweep = earlier.use == BankUse::kSweep;
  Live* live = over_sweep && program_.timed() && cluster.live->origin == earlier.origin
                   ? &*cluster.live
                   : nullptr;
  Race race{over_sweep ? Hazard::kFillOverLiveSweep : Hazard::kPeerWriteOverLiveL1,
            earlier.side(),
            later.side(),
            {Race::Place::Kind::kBank, bank_of(node, place)},
            {place.entry, place.entry},
            in_order,
            slack_between(earlier, later)};
  if (live != nullptr) {
    // The count of issues decides. Their cycles can be off by the stalls of an emitting sweep.
    const int last = live->sweep.last_reader(place);
    race.earlier.cycle = live->read_at(last);
    const Cycles slack = later.cycle - race.earlier.cycle;
    race.slack = last >= live->computed ? std::min<Cycles>(slack, -1) : std::max<Cycles>(slack, 0);
    if (race.slack < 0) {
      if (std::exchange(live->spoilt_by, later.origin) != later.origin) {
        live->spoilt.assign(static_cast<std::size_t>(live->sweep.sub_tiles()), false);
      }
      for_each_late_read(*live, place, [&](int sub_tile) {
        race.extent.spoilt += live->spoilt[static_cast<std::size_t>(sub_tile)] ? 0 : 1;
        live->spoilt[static_cast<std::size_t>(sub_tile)] = true;
      });
    }
  }
  if (program_.timed() && later.use == BankUse::kSweep && cluster.live->origin == later.origin &&
      program_.order().precedes(cluster.sweep_before, earlier.origin)) {
    hold_against_first_read(*cluster.live, place, race);
  }
  if (over_sweep && later.use == BankUse::kFill && program_.timed() && race.slack >= 0 &&
      program_.in_this_round(earlier.origin)) {
    // Only the closest of a FILL's entries makes its margin.
    Closest& closest = closest_[node];
    if (closest.fill == later.origin && closest.guarded == in_order && closest.slack <= race.slack)
      return;
    closest = {later.origin, in_order, race.slack};
  }
  const auto finding = judge(race, program_, findings_);
  if (!finding) return;
  program_.context().emit(BankCollision{later.cycle, race.place.bank, place.entry});
  if (live == nullptr) return;
  const Labels label = findings_.label(*finding);
  for_each_late_read(*live, place,
                     [&](int sub_tile) { taint_.spoil_sub_tile(node, sub_tile, label); });
}

void ClusterRaces::hold_against_first_read(const Live& live, L1Place place, Race& race) {
  int first = live.sweep.issues();
  live.sweep.for_each_reader(
      place, [&](int issue, int /*stride*/, int /*count*/) { first = std::min(first, issue); });
  race.later.cycle = live.read_at(first);
  const Cycles slack = race.later.cycle - race.earlier.cycle - 1;
  race.slack = first < live.computed ? std::min<Cycles>(slack, -1) : std::max<Cycles>(slack, 0);
}

bool ClusterRaces::ordered(const Cluster& cluster, const L1Access& earlier,
                           const L1Access& later) const {
  if (earlier.use == BankUse::kBurst) {
    const bool same_path = later.use == BankUse::kBurst && later.origin.node == earlier.origin.node;
    return same_path ||
           program_.delivered_before(earlier.origin, cluster.origin.node, later.origin);
  }
  if (earlier.use == BankUse::kFill) return program_.retired_before(earlier.origin, later.origin);
  if (program_.machine().l1_interlock) return program_.retired_before(earlier.origin, later.origin);
  // A sweep is not over with its round: it sends no flit that would keep the host waiting.
  if (cluster.live->origin == earlier.origin && !cluster.live->closed) return false;
  if (later.use == BankUse::kFill) return true;
  const auto closer =
      std::ranges::find(cluster.closers, earlier.origin, &std::pair<Origin, Origin>::first);
  return closer == cluster.closers.end() || program_.retired_before(closer->second, later.origin);
}

void ClusterRaces::compare_tile(const TileAccessed& sum, const TileAccessed& other) {
  const int first = std::max(sum.first, other.first);
  const int end = std::min(sum.first + sum.count, other.first + other.count);
  if (first >= end || sum.origin == other.origin) return;
  const bool sum_first = program_.order().precedes(sum.origin, other.origin);
  const TileAccessed& earlier = sum_first ? sum : other;
  const TileAccessed& later = sum_first ? other : sum;
  // Sums wait for the accumulator, so a GEMM that has started is as good as over.
  const bool in_order = earlier.use == TileUse::kSum
                            ? program_.delivered_before(earlier.origin, sum.node, later.origin)
                            : program_.retired_before(earlier.origin, later.origin);
  judge({Hazard::kPeerAddRace,
         {earlier.origin, earlier.cycle, earlier.use != TileUse::kDrain},
         {later.origin, later.cycle, later.use != TileUse::kDrain},
         {Race::Place::Kind::kTile, {sum.node}},
         {first, end - 1},
         in_order,
         later.cycle - earlier.cycle - 1},
        program_, findings_);
}

}  // namespace ktsim
