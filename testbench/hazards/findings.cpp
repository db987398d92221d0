// Folds sightings into findings and margins.
#include "testbench/hazards/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <tuple>

namespace ktsim {
namespace {

constexpr std::size_t kListedMargins = 256;

NodeId node_of(const Sighting& sighting) { return sighting.at.value_or(sighting.blamed.node); }

std::uint64_t key_of(const Sighting& sighting, bool flag, std::uint64_t site) {
  return site << 17 | static_cast<std::uint64_t>(flag) << 16 |
         std::uint64_t{node_of(sighting).packed()} << 8 |
         static_cast<std::uint64_t>(sighting.hazard);
}

bool contains(const std::vector<Hazard>& hazards, Hazard hazard) {
  return std::ranges::find(hazards, hazard) != hazards.end();
}

/// An unrolled kernel repeats a hazard at other words.
std::string repeats_text(std::bitset<kKernelWords> words, std::size_t first) {
  constexpr int kListed = 12;
  std::string text;
  int listed = 0;
  for (std::size_t pc = 0; pc < words.size() && listed <= kListed; ++pc) {
    if (!words[pc] || pc == first) continue;
    text += listed == 0 ? "\nIt repeats at pc " : ", ";
    text += listed++ < kListed ? std::to_string(pc) : "and more";
  }
  return listed == 0 ? text : text + ".";
}

/// These are warnings for as long as the value that nothing wrote stays out of the results.
bool is_undefined_read(Hazard hazard) {
  return hazard == Hazard::kUnwrittenRead || hazard == Hazard::kSweepReadsUnfilledEntry ||
         hazard == Hazard::kStaleSubTile;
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

void Findings::announce(const Sighting& sighting) const {
  const HazardEntry& entry = entry_of(sighting.hazard);
  if (entry.hazard_class == HazardClass::kPerformance) return;
  program_.context().events().emit(HazardSeen{sighting.cycle, node_of(sighting), entry.id});
}

/// Repeats are the same hazard on the same node, from the same opcode. What only costs cycles folds
/// whatever the opcode.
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
  return key_of(sighting, sighting.certain, site);
}

std::size_t Findings::fold(Table& table, std::uint64_t key, const Sighting& sighting) {
  if (key != table.last_key) {
    const auto [found, is_new] = table.index.try_emplace(key, table.records.size());
    table.last_key = key;
    table.last_index = found->second;
    if (is_new) {
      table.records.push_back({sighting, program_.round(), 1, sighting.blamed});
      return table.last_index;
    }
  }
  Record& record = table.records[table.last_index];
  if (sighting.blamed == record.first.blamed) {
    // A margin is about the one place at which it is least.
    if (&table == &margins_ || sighting.other != record.first.other) return table.last_index;
    Extent& extent = record.first.extent;
    extent = {std::min(extent.first, sighting.extent.first),
              std::max(extent.last, sighting.extent.last), extent.spoilt + sighting.extent.spoilt};
  } else if (sighting.blamed != record.last_blamed) {
    ++record.count;
    record.last_blamed = sighting.blamed;
    if (sighting.blamed.step != 0) record.other_words.set(sighting.blamed.pc);
  }
  return table.last_index;
}

Findings::Record* Findings::fold_margin(const Sighting& sighting, Cycles slack, bool guarded) {
  if (margins_.records.size() >= 16 * kListedMargins) keep_tightest_margins();
  const Origin& blamed = sighting.blamed;
  // Each of a cluster's instructions has a margin of its own. A kernel's fold by their word.
  const std::uint64_t site =
      blamed.step != 0 ? 2 * std::uint64_t{blamed.pc} + 1 : 2 * std::uint64_t{blamed.instruction};
  Record& record = margins_.records[fold(margins_, key_of(sighting, guarded, site), sighting)];
  if (slack >= record.slack) return nullptr;
  record.first = sighting;
  record.round = program_.round();
  record.slack = slack;
  record.guarded = guarded;
  return &record;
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
  constexpr int kOwnLabels = std::numeric_limits<Labels>::digits - 2;
  Record& record = findings_.records[finding];
  if (record.label != 0) return record.label;
  // A warning must not turn into an error because another kind of finding reaches a result.
  const int shared = kOwnLabels + (is_undefined_read(record.first.hazard) ? 1 : 0);
  return record.label = Labels{1} << (labels_used_ < kOwnLabels ? labels_used_++ : shared);
}

void Findings::reach_result(Labels labels, Address address, int elements) {
  for (; labels != 0; labels &= labels - 1) {
    auto& results = results_[static_cast<std::size_t>(std::countr_zero(labels))];
    if (!results) results = {0, address, address};
    results = {results->elements + elements, std::min(results->first, address),
               std::max(results->last, address + (kWordBytes - 1))};
  }
}

void Findings::fill_in(HazardSite& site, const Record& record) const {
  const Sighting& sighting = record.first;
  site.hazard = sighting.hazard;
  site.node = node_of(sighting);
  site.round = record.round;
  site.count = record.count;
  if (const auto* instruction = program_.find(sighting.blamed)) site.flit = instruction->slot;
  if (is_known(sighting.cycle)) site.cycle = program_.in_round(sighting.cycle, record.round);
  const SourceLines& sources = program_.context().sources();
  if (const int line = sources.line(sighting.blamed); line != 0) site.line = line;
  const auto text = [&](const Origin& origin) {
    return program_.text(origin, site.node, site.round) + sources.note(origin) + "\n";
  };
  if (site.flit) site.message = text(sighting.blamed);
  if (sighting.other != Origin{} && sighting.other != sighting.blamed) {
    site.message += text(sighting.other);
  }
  site.message +=
      record.describe(sighting.extent) + repeats_text(record.other_words, sighting.blamed.pc);
}

std::vector<Finding> Findings::findings(const HazardOptions& options) const {
  std::vector<Finding> all;
  for (const Record& record : findings_.records) {
    const HazardEntry& entry = entry_of(record.first.hazard);
    Finding& finding = all.emplace_back();
    fill_in(finding, record);
    finding.message += fmt::format("\n{}", entry.fix);
    finding.certain = record.first.certain;
    if (record.label != 0)
      finding.results = results_[static_cast<std::size_t>(std::countr_zero(record.label))];
    finding.hazard_class = finding.results && is_undefined_read(entry.hazard) ? HazardClass::kError
                                                                              : entry.hazard_class;
    const bool fatal = contains(options.fatal, entry.hazard);
    finding.allowed = !fatal && contains(options.allowed, entry.hazard);
    finding.fails = fatal || (!finding.allowed && finding.certain &&
                              finding.hazard_class == HazardClass::kError);
  }
  // The order in which two units' findings turn up depends on how lazily the units compute.
  std::ranges::stable_sort(all, {}, [](const Finding& finding) {
    return std::tuple(finding.hazard_class, !finding.certain, finding.round, !finding.cycle,
                      finding.cycle, finding.flit, finding.node);
  });
  return all;
}

std::vector<Margin> Findings::margins() const {
  std::vector<const Record*> tightest;
  tightest.reserve(margins_.records.size());
  for (const Record& record : margins_.records) tightest.push_back(&record);
  std::ranges::stable_sort(
      tightest, {}, [](const Record* record) { return std::pair(record->guarded, record->slack); });
  tightest.resize(std::min(tightest.size(), kListedMargins));
  std::ranges::stable_sort(tightest, {}, &Record::slack);
  std::vector<Margin> all;
  for (const Record* record : tightest) {
    Margin& margin = all.emplace_back();
    fill_in(margin, *record);
    margin.slack = record->slack;
    margin.guarded = record->guarded;
  }
  return all;
}

}  // namespace ktsim
