// Taint from memory to entries, to sub-tiles, and out again.
#include "testbench/hazards/cluster/cluster_taint.h"

#include <fmt/format.h>

#include "isa/cluster/receiver.h"
#include "isa/cluster/transfers.h"

namespace ktsim {
namespace {

constexpr LaneMask kAllEntryLanes = (1U << kEntryLanes) - 1;

/// The elements of a sub-tile that an entry's tainted lanes reach: rows for A, columns for B.
Taint elements_of(Taint entry, Side side) {
  unsigned elements = 0;
  for (unsigned lane = 0; lane < kEntryLanes; ++lane) {
    if ((entry.lanes >> lane & 1) != 0)
      elements |= side == Side::kA ? 0xFU << 4 * lane : 0x1111U << lane;
  }
  return entry.spread().within(elements);
}

}  // namespace

std::optional<Outbound> outbound_of(const Context& context, const ClusterInstruction& instruction,
                                    const Origin& origin) {
  const DrainAccess access =
      instruction.dnode ? DrainAccess::of(context, instruction) : DrainAccess{};
  if (access.words() == 0) return std::nullopt;
  Outbound outbound = Outbound::opened_by(DrainTarget(instruction, origin, {}).descriptor(0, 1),
                                          context.machine(), access.words());
  outbound.bursts = access.bursts();
  return outbound;
}

void ClusterTaint::began(const ClusterInstruction& instruction, const Origin& origin,
                         Labels spoilt) {
  Cluster& cluster = clusters_[origin.node];
  cluster.running = {instruction, origin, spoilt};
  if (instruction.op != ClusterOp::kFill) return;
  fill(cluster);
  if (shared_round_ != program_.round() || FillAccess(instruction, origin.node).fetches()) return;
  for (const auto& [entry, taint] : shared_non_finite_) spoil_filled(cluster, entry, taint);
}

void ClusterTaint::on(const NonFiniteQuantised& event) {
  Cluster& leader = clusters_[event.origin.node];
  if (is_from_outside(event.origin) || leader.running.origin != event.origin) return;
  const auto first = static_cast<std::int64_t>(event.entry.value);
  const Sighting sighting{.hazard = Hazard::kNonFiniteOperand,
                          .blamed = event.origin,
                          .extent = {first, first + std::int64_t{kFp16EntryBytes} - 1}};
  const std::size_t finding = findings_.report(sighting, [](const Extent& extent) {
    return fmt::format("It turns a NaN or an infinity within {} into a finite number.",
                       extent.address_range());
  });
  const Taint taint{findings_.label(finding), event.lanes};
  spoil_filled(leader, event.entry, taint);
  const FillAccess access(leader.running.instruction, event.origin.node);
  if (!access.is_shared()) return;
  if (std::exchange(shared_round_, program_.round()) != program_.round())
    shared_non_finite_.clear();
  shared_non_finite_[event.entry] = taint;
  for (const NodeId sharer : access.sharers(program_.machine().map))
    spoil_filled(clusters_[sharer], event.entry, taint);
}

void ClusterTaint::spoil_filled(Cluster& cluster, Address entry, Taint taint) const {
  const ClusterInstruction& fill = cluster.running.instruction;
  const std::uint64_t index = (entry.value - fill.addr.word_aligned().value) / kFp16EntryBytes;
  if (fill.op != ClusterOp::kFill || std::cmp_greater_equal(index, fill.count())) return;
  const L1Place place = FillAccess(fill, cluster.running.origin.node)
                            .place(program_.machine(), static_cast<int>(index));
  if (!cluster.entries.empty()) taint |= cluster.entries[place.index(program_.machine())];
  set_entry(cluster, place, taint);
}

void ClusterTaint::on(const BankAccessed& event) {
  if (!event.write) return;
  Cluster& cluster = clusters_[event.bank.node];
  cluster.filled.resize(L1Place::count(program_.machine()));
  const L1Place place = place_of(event.bank, event.access.first_entry);
  const std::size_t first = place.index(program_.machine());
  const int count = event.access.entries;
  std::fill_n(cluster.filled.begin() + static_cast<std::ptrdiff_t>(first), count, true);
  cluster.scrambled.erase(cluster.scrambled.lower_bound(first),
                          cluster.scrambled.lower_bound(first + static_cast<std::size_t>(count)));
  if (cluster.early_word && cluster.early_word->second.other == event.access.origin) {
    if (cluster.early_word->first != place.side)
      cluster.scrambled[first] = cluster.early_word->second;
    cluster.early_word.reset();
  }
}

void ClusterTaint::took_early_word(const Collision& event) {
  Cluster& cluster = clusters_[event.node];
  cluster.early_word = {cluster.running.instruction.sel,
                        {Hazard::kMulticastFillRace, event.earlier, event.later, event.cycle}};
}

void ClusterTaint::on(const TileAccessed& event) {
  Cluster& cluster = clusters_[event.node];
  if (event.use != TileUse::kSweep || cluster.running.instruction.acc) check_opened(cluster, event);
  if (event.use == TileUse::kSweep) sweep(cluster, event.cycle);
  if (event.use == TileUse::kDrain) send(cluster.running, 0, event.count, cluster);
}

void ClusterTaint::receive(const Outbound& outbound, int index, Taint taint) {
  Cluster& cluster = clusters_[outbound.receiver];
  const int offset = outbound.whole.offset + index;
  if (outbound.whole.buffer == kBufferTile) {
    set_sub_tile(cluster, offset / 2, sub_tile(cluster, offset / 2) | taint);
    return;
  }
  const L1Place place = burst_place(program_.machine(), outbound.whole.buffer, offset);
  const bool adds = offset % static_cast<int>(kEntryWords) != 0 && !cluster.entries.empty();
  const Taint before = adds ? cluster.entries[place.index(program_.machine())] : Taint{};
  set_entry(cluster, place, before | taint.spread().within(kAllEntryLanes));
}

void ClusterTaint::write_clean(const BankAccessed& event) {
  on(event);
  set_entry(clusters_[event.bank.node], place_of(event.bank, event.access.first_entry), {});
}

void ClusterTaint::spoil_sub_tile(NodeId node, int index, Labels labels, LaneMask elements) {
  Cluster& cluster = clusters_[node];
  set_sub_tile(cluster, index, sub_tile(cluster, index) | Taint{labels, elements});
  if (cluster.sweep.instruction.emit) send(cluster.sweep, index, index + 1, cluster);
}

void ClusterTaint::fill(Cluster& cluster) {
  const auto& [fill, origin, spoilt] = cluster.running;
  const FillAccess access(fill, origin.node);
  const std::size_t words = access.entry_words();
  const int entries = std::min(fill.count(), program_.machine().l1_bank_entries);
  const std::size_t all_words = static_cast<std::size_t>(entries) * words;
  MemoryTaint& memory =
      access.is_verbatim() ? memory_.serving(origin.node, fill.addr, all_words) : memory_;
  const bool clean = spoilt == 0 && memory.is_clean(fill.addr, all_words);
  if (clean && cluster.entries.empty()) return;
  const Origin* reader = access.fetches() ? &origin : nullptr;
  Address address = fill.addr;
  for (int index = 0; index < entries; ++index) {
    Taint taint = Taint::whole(spoilt).within(kAllEntryLanes);
    for (std::size_t word = 0; word < words && !clean; ++word, address = address + kWordBytes) {
      taint |= memory.read(address, reader).spread().within(access.lanes_of(word));
    }
    set_entry(cluster, access.place(program_.machine(), index), taint);
  }
}

void ClusterTaint::sweep(Cluster& cluster, Cycle cycle) {
  cluster.sweep = cluster.running;
  const ClusterInstruction& gemm = cluster.sweep.instruction;
  const Sweep sweep(program_.context(), gemm);
  const std::vector<Taint> rows = read_operand(cluster, sweep, Side::kA, cycle);
  const std::vector<Taint> columns = read_operand(cluster, sweep, Side::kB, cycle);
  if (!gemm.acc) {
    cluster.opened = sweep.sub_tiles();
    cluster.opener = cluster.sweep.origin;
  }
  if (!rows.empty() || !columns.empty() || !cluster.tile.empty() || cluster.sweep.spoilt != 0) {
    for (int index = 0; index < sweep.sub_tiles(); ++index) {
      Taint taint = Taint::whole(cluster.sweep.spoilt);
      if (gemm.acc) taint |= sub_tile(cluster, index);
      if (!rows.empty()) taint |= rows[static_cast<std::size_t>(index / gemm.columns())];
      if (!columns.empty()) taint |= columns[static_cast<std::size_t>(index % gemm.columns())];
      set_sub_tile(cluster, index, taint);
    }
  }
  if (sweep.emits_words()) send(cluster.sweep, 0, sweep.sub_tiles(), cluster);
}

std::vector<Taint> ClusterTaint::read_operand(Cluster& cluster, const Sweep& sweep, Side side,
                                              Cycle cycle) {
  const Machine& machine = program_.machine();
  const int blocks = sweep.instruction().blocks();
  const L1Place first = sweep.first_operand(side);
  cluster.filled.resize(L1Place::count(machine));
  std::vector<Taint> groups;
  const int entries = sweep.operand_count(side);
  const bool is_plain = cluster.entries.empty() && cluster.scrambled.empty();
  for (int index = 0; index < entries; ++index) {
    const L1Place place = L1Place::of(machine, side, first.bank, first.entry + index);
    if (is_plain && cluster.filled[place.index(machine)]) continue;
    Taint taint = cluster.entries.empty() ? Taint{} : cluster.entries[place.index(machine)];
    if (!cluster.filled[place.index(machine)]) {
      const Sighting sighting{Hazard::kSweepReadsUnfilledEntry,
                              cluster.sweep.origin,
                              {},
                              cycle,
                              {place.entry, place.entry}};
      const std::size_t finding = findings_.report(sighting, [place](const Extent& extent) {
        return fmt::format(
            "It reads entries within {} of side {}, bank {} that nothing has written.",
            extent.range(), place.side == Side::kA ? 'A' : 'B', place.bank);
      });
      taint |= {findings_.label(finding), kAllEntryLanes};
    }
    if (const auto found = cluster.scrambled.find(place.index(machine));
        found != cluster.scrambled.end()) {
      const std::size_t finding = findings_.report(found->second, [](const Extent& /*extent*/) {
        return std::string(
            "The first unpacks the second's first word for its own side, and a sweep reads that "
            "entry. Fetch a spare entry first.");
      });
      taint |= {findings_.label(finding), kAllEntryLanes};
    }
    if (!taint) continue;
    groups.resize(static_cast<std::size_t>(entries / blocks));
    groups[static_cast<std::size_t>(index / blocks)] |= elements_of(taint, side);
  }
  return groups;
}

void ClusterTaint::check_opened(Cluster& cluster, const TileAccessed& event) {
  const int first = std::max(event.first, cluster.opened);
  const int end = std::min(event.first + event.count, program_.machine().tile_capacity);
  if (first >= end) return;
  const Sighting sighting{Hazard::kStaleSubTile, event.origin, cluster.opener, event.cycle,
                          {first, end - 1},      true,         event.node};
  const Labels label =
      findings_.label(findings_.report(sighting, [opened = cluster.opened](const Extent& extent) {
        return fmt::format("It uses sub-tiles {}, and the tile has {} open.", extent.range(),
                           opened);
      }));
  for (int index = first; index < end; ++index) {
    set_sub_tile(cluster, index, sub_tile(cluster, index) | Taint::whole(label));
  }
}

void ClusterTaint::send(const Running& sender, int first, int end, const Cluster& cluster) {
  if (writes_far_memory(program_.machine(), sender.instruction)) return;
  const DrainTarget target(sender.instruction, sender.origin, {});
  const auto outbound = outbound_of(program_.context(), sender.instruction, sender.origin);
  const int words = DrainAccess::of(program_.context(), sender.instruction).words_a_sub_tile();
  for (int index = first; index < end; ++index) {
    const Taint taint = sub_tile(cluster, index) | Taint::whole(sender.spoilt);
    if (const auto address = target.address(index))
      memory_.serving(sender.origin.node, *address).write(*address, taint);
    for (int word = 0; outbound && word < words; ++word)
      hub_.deliver(*outbound, index * words + word, taint);
  }
}

void ClusterTaint::set_entry(Cluster& cluster, L1Place place, Taint taint) const {
  if (taint) cluster.entries.resize(L1Place::count(program_.machine()));
  if (!cluster.entries.empty()) cluster.entries[place.index(program_.machine())] = taint;
}

Taint ClusterTaint::sub_tile(const Cluster& cluster, int index) {
  return cluster.tile.empty() ? Taint{}
                              : cluster.tile[static_cast<std::size_t>(index) % cluster.tile.size()];
}

void ClusterTaint::set_sub_tile(Cluster& cluster, int index, Taint taint) const {
  if (taint) cluster.tile.resize(static_cast<std::size_t>(program_.machine().tile_capacity));
  if (!cluster.tile.empty())
    cluster.tile[static_cast<std::size_t>(index) % cluster.tile.size()] = taint;
}

}  // namespace ktsim
