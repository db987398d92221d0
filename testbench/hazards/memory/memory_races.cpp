// Finds overlapping accesses, and the cycle in which DRAM serves each word of them.
#include "testbench/hazards/memory/memory_races.h"

#include <algorithm>
#include <tuple>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/beats.h"
#include "isa/mesh/memory.h"

namespace ktsim {
namespace {

constexpr std::uint64_t kPageBytes = SparseMemory::kPageBytes;

std::uint64_t end_of(const MemoryAccessed& access) { return access.address.value + access.bytes; }

/// The unit or the mover.
int maker_of(const MemoryAccessed& access) {
  const Origin& origin = access.origin;
  return (origin.is_outsider() ? origin.pc << 8 : 0) | origin.node.packed();
}

/// A read's beats follow its first a cycle apart. A write's beat lands with its last word.
Cycle served_at(const Context& context, const MemoryAccessed& access, std::uint64_t word) {
  const Beats beats(context.machine());
  if (!access.write)
    return access.cycle + beats.last_of(access.address, word + kWordBytes - access.address.value);
  return beats.landing_of(context.clocks(), word, end_of(access), access.cycle, access.sent);
}

}  // namespace

void MemoryRaces::on(const RoundBegan& /*event*/) { pages_.clear(); }

void MemoryRaces::on(const MemoryAccessed& event) {
  if (program_.is_reusing()) return;
  const std::uint64_t last = (end_of(event) - 1) / kPageBytes;
  for (std::uint64_t page = event.address.value / kPageBytes; page <= last; ++page)
    visit(pages_[page], event);
}

void MemoryRaces::visit(Page& page, const MemoryAccessed& access) {
  const auto hold_against = [&](const Log& log) {
    for (const MemoryAccessed& other : log.accesses) {
      if (other.address.value >= end_of(access) || access.address.value >= end_of(other)) continue;
      const bool outside = other.origin.is_outsider() || access.origin.is_outsider();
      if (outside ? maker_of(other) == maker_of(access) : other.origin == access.origin) continue;
      const bool precedes = outside ? host_.precedes(other.origin, access.origin)
                                    : program_.order().precedes(other.origin, access.origin);
      precedes ? compare(other, access) : compare(access, other);
    }
  };
  if (!access.write) {
    hold_against(page.writes);
    append(page.reads, access);
    return;
  }
  hold_against(page.reads);
  const std::vector<MemoryAccessed>& writes = page.writes.accesses;
  page.several_writers |= !writes.empty() && maker_of(writes.back()) != maker_of(access);
  if (page.several_writers) hold_against(page.writes);
  append(page.writes, access);
}

void MemoryRaces::append(Log& log, const MemoryAccessed& access) const {
  std::vector<MemoryAccessed>& accesses = log.accesses;
  if (!program_.timed() && !accesses.empty() && accesses.back().origin == access.origin &&
      maker_of(accesses.back()) == maker_of(access) &&
      accesses.back().origin.word == access.origin.word &&
      end_of(accesses.back()) == access.address.value) {
    accesses.back().bytes += access.bytes;
    return;
  }
  accesses.push_back(access);
  if (accesses.size() < log.compact_at) return;
  // A loop goes over the same words again and again. Each unit's last access of them will do.
  const auto place = [](const MemoryAccessed& each) {
    return std::tuple(maker_of(each), each.address, each.bytes);
  };
  std::ranges::reverse(accesses);
  std::ranges::stable_sort(accesses, {}, place);
  const auto same_place = [&](const MemoryAccessed& one, const MemoryAccessed& other) {
    return place(one) == place(other);
  };
  accesses.erase(std::unique(accesses.begin(), accesses.end(), same_place), accesses.end());
  log.compact_at += accesses.size() > log.compact_at / 2 ? log.compact_at : 0;
}

void MemoryRaces::compare(const MemoryAccessed& earlier, const MemoryAccessed& later) {
  const std::uint64_t first = std::max(earlier.address, later.address).value;
  const std::uint64_t end = std::min(end_of(earlier), end_of(later));
  Race race{.hazard = !earlier.write ? Hazard::kWriteOvertakesRead
                      : later.write  ? Hazard::kUnorderedWrites
                                     : Hazard::kReadOvertakesWrite,
            .earlier = {earlier.origin, kNever, earlier.write},
            .later = {later.origin, kNever, later.write},
            .place = {Race::Place::Kind::kMemory},
            .extent = {static_cast<std::int64_t>(first), static_cast<std::int64_t>(end - 1)},
            .ordered = ordered(earlier, later),
            .clock = later.clock};
  if (earlier.write && !earlier.origin.is_outsider()) {
    const Origin last = program_.order().finisher(earlier.origin);
    if (later.origin.is_outsider() ? host_.awaited_before(last, later.origin)
                                   : program_.awaited_before(last, later.origin))
      race.hazard = Hazard::kCompletionBeforeData;
  }
  if (!program_.timed()) {
    judge(race, program_, findings_);
    return;
  }
  for (std::uint64_t word = first; word < end; word += kWordBytes) {
    race.earlier.cycle = served_at(program_.context(), earlier, word);
    race.later.cycle = served_at(program_.context(), later, word);
    // A read in the cycle of a write gets the old word.
    race.slack = race.later.cycle - race.earlier.cycle - (earlier.write ? 1 : 0);
    race.extent = {static_cast<std::int64_t>(word),
                   static_cast<std::int64_t>(word + kWordBytes - 1)};
    judge(race, program_, findings_);
  }
}

bool MemoryRaces::ordered(const MemoryAccessed& earlier, const MemoryAccessed& later) const {
  const Origin& first = earlier.origin;
  const Origin& second = later.origin;
  if (first.is_outsider()) return host_.awaited_before(first, second);
  // A `UnitModel` waits for its writes. RTL at its token is timed, and so is seen to or not.
  const NodeKind kind = program_.machine().map.kind(first.node);
  const bool completes_last = !program_.context().errata().completion_before_data ||
                              (!program_.timed() && is_unit(kind) && unit_kind(kind).is_token);
  if (second.is_outsider()) {
    return earlier.write
               ? completes_last && host_.awaited_before(program_.order().finisher(first), second)
               : host_.awaited_before(first, second);
  }
  if (earlier.write) {
    // One unit's writes stay in order. Nothing else waits for a write, unless the erratum is off.
    return (later.write && first.node == second.node) ||
           (completes_last && program_.retired_before(program_.order().finisher(first), second));
  }
  // A FILL retires with its data in L1. A VFILL's is sure only after a step that waits for it.
  const Origin* done = first.step == 0 ? &first : fills_.barrier_after(first);
  if (done == nullptr) return false;
  return first.node == second.node ? *done < second : program_.retired_before(*done, second);
}

}  // namespace ktsim
