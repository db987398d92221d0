// Folds sightings into findings and margins.
#include "testbench/hazards/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "testbench/hazards/timing_log.h"

namespace ktsim {
namespace {

std::uint64_t key_of(const Sighting& sighting, bool flag, std::uint64_t site) {
  return site << 17 | static_cast<std::uint64_t>(flag) << 16 |
         std::uint64_t{sighting.node().packed()} << 8 | static_cast<std::uint64_t>(sighting.hazard);
}

/// The next free bit. Once all are used, the last one is shared.
Labels take_label(int& used) {
  return Labels{1} << std::min(used++, std::numeric_limits<Labels>::digits - 1);
}

}  // namespace

std::string Extent::range() const {
  return first == last ? std::to_string(first) : fmt::format("{}..{}", first, last);
}

std::string Extent::address_range() const { return fmt::format("{:#x}..{:#x}", first, last); }

std::size_t Findings::report(const Sighting& sighting) {
  return report(sighting, [hazard = sighting.hazard](const Extent& /*extent*/) {
    return fmt::format("{}\n{}", entry_of(hazard).trigger, entry_of(hazard).effect);
  });
}

Cycle Findings::in_mesh(const Sighting& sighting, Cycle cycle) const {
  const Context& context = program_.context();
  if (!is_known(cycle) || !context.events().converts()) return cycle;
  return context.clocks().in_mesh(
      sighting.clock ? *sighting.clock : context.domain_of(sighting.node()), cycle);
}

void Findings::announce(const Sighting& sighting) const {
  const HazardEntry& entry = entry_of(sighting.hazard);
  if (entry.hazard_class == HazardClass::kPerformance) return;
  program_.context().events().emit(
      HazardSeen{in_mesh(sighting, sighting.cycle), sighting.node(), entry.id});
}

Findings::Describe* Findings::log(const Sighting& sighting) { return log_->add(sighting); }

Findings::Describe* Findings::log(const Sighting& sighting, Cycles slack, bool guarded) {
  return log_->add_margin(sighting, slack, guarded);
}

/// Repeats are the same hazard on the same node, in the same kernel, from the same opcode. What
/// only costs cycles folds whatever the opcode.
std::uint64_t Findings::finding_key(const Sighting& sighting) const {
  const Origin& blamed = sighting.blamed;
  std::uint64_t site = 0;
  if (entry_of(sighting.hazard).hazard_class != HazardClass::kPerformance) {
    const Program::Instruction* instruction = program_.find(blamed);
    site = blamed.step != 0
               ? 16 + static_cast<std::uint64_t>(VectorInstruction::unpack(blamed.word).op)
           : instruction != nullptr
               ? static_cast<std::uint64_t>(decode<ClusterInstruction>(instruction->payload).op)
               : 0;
  }
  // What a sighting proves depends on the mode, so the two do not fold.
  const std::uint64_t mode = program_.timed() ? 1 : 0;
  return key_of(sighting, sighting.certain, (mode << 32 | program_.kernel_of(blamed)) << 8 | site);
}

std::size_t Findings::fold(Table& table, std::uint64_t key, const Sighting& sighting) {
  const Seen seen{sighting.blamed, in_mesh(sighting, sighting.cycle), program_.round(),
                  program_.op()};
  const bool lists =
      &table == &findings_ && entry_of(sighting.hazard).hazard_class != HazardClass::kPerformance;
  if (key != table.last_key) {
    const auto [found, is_new] = table.index.try_emplace(key, table.records.size());
    table.last_key = key;
    table.last_index = found->second;
    if (is_new) {
      table.records.push_back({sighting, seen, seen, program_.timed()});
      if (lists) add_instance(table.records.back(), seen);
      return table.last_index;
    }
  }
  Record& record = table.records[table.last_index];
  // The host's own doings have no instruction, so its operation tells them apart.
  const auto is_same = [&](const Seen& other) {
    return seen.blamed == other.blamed && (!is_from_outside(seen.blamed) || seen.op == other.op);
  };
  if (is_same(record.seen)) {
    // A margin is about the one place at which it is least.
    if (&table == &margins_ || sighting.other != record.first.other) return table.last_index;
    record.first.extent.add(sighting.extent);
  } else if (!is_same(record.last)) {
    ++record.seen.count;
    record.last = seen;
    if (lists) add_instance(record, seen);
  }
  return table.last_index;
}

void Findings::add_instance(Record& record, const Seen& seen) {
  for (auto other = record.instances.rbegin(); other != record.instances.rend(); ++other) {
    if (seen.blamed.step == 0 || other->blamed.instruction != seen.blamed.instruction) break;
    if (other->blamed.pc != seen.blamed.pc) continue;
    ++other->count;
    return;
  }
  record.instances.push_back(seen);
}

Findings::Record* Findings::fold_margin(const Sighting& sighting, Cycles slack, bool guarded) {
  // Only a round that is too long to be reused comes to this.
  if (margins_.records.size() >= 256 * kListedMargins) keep_tightest_margins();
  const Origin& blamed = sighting.blamed;
  // Each of a cluster's instructions has a margin of its own. A kernel's fold by their word.
  const std::uint64_t site =
      blamed.step != 0 ? 2 * std::uint64_t{blamed.pc} + 1 : 2 * std::uint64_t{blamed.instruction};
  Record& record = margins_.records[fold(margins_, key_of(sighting, guarded, site), sighting)];
  if (slack >= record.slack) return nullptr;
  record.first = sighting;
  record.seen = {sighting.blamed, in_mesh(sighting, sighting.cycle), program_.round(),
                 program_.op(), record.seen.count};
  record.slack = slack;
  record.guarded = guarded;
  return &record;
}

void Findings::on(const RoundBegan& /*event*/) {
  if (margins_.records.size() >= 16 * kListedMargins) keep_tightest_margins();
}

void Findings::keep_tightest_margins() {
  std::ranges::stable_sort(margins_.records, {}, [](const Record& record) {
    return std::pair(record.guarded, record.slack);
  });
  margins_.records.resize(kListedMargins);
  // Those that are kept take no more repeats, which start records of their own.
  margins_ = {std::move(margins_.records), {}};
}

Labels Findings::label(std::size_t finding) {
  // The rest are enough for each hazard that spoils values to have one.
  constexpr int kOwnLabels = 40;
  Record& record = findings_.records[finding];
  if (record.label != 0) return record.label;
  if (labels_used_ < kOwnLabels) return record.label = take_label(labels_used_);
  Labels& shared = shared_labels_[record.first.hazard];
  if (shared == 0) shared = take_label(labels_used_);
  return record.label = shared;
}

Labels Findings::adopt(Findings& other, Labels labels) {
  if (labels == 0) return 0;
  for (const Adopted& each : adopted_) {
    if (each.from == &other && each.theirs == labels) return each.ours;
  }
  const Labels ours = take_label(labels_used_);
  return adopted_.emplace_back(Adopted{&other, labels, ours}).ours;
}

void Findings::reach_result(Labels labels, const AffectedResults& results) {
  if (!std::exchange(forwarding_, true)) {
    for (const Adopted& each : adopted_) {
      if ((each.ours & labels) != 0) each.from->reach_result(each.theirs, results);
    }
    forwarding_ = false;
  }
  for (; labels != 0; labels &= labels - 1)
    results_[static_cast<std::size_t>(std::countr_zero(labels))].add(results);
}

}  // namespace ktsim
