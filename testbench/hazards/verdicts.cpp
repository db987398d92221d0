// Decides which findings fail a run, and puts their messages together.
#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa/numerics/fp16.h"
#include "testbench/hazards/findings.h"

namespace ktsim {
namespace {

/// As in `0, 4, 8, and more`.
template <class Number>
std::string first_few(const std::set<Number>& numbers) {
  constexpr std::ptrdiff_t kListed = 12;
  const auto end = std::next(numbers.begin(), std::min(kListed, std::ssize(numbers)));
  return fmt::format("{}{}", fmt::join(numbers.begin(), end, ", "),
                     end == numbers.end() ? "" : ", and more");
}

/// An unrolled kernel repeats a hazard at other words, and any kernel in other rounds.
std::string repeats_text(const Finding& finding) {
  std::set<int> words;
  std::set<std::size_t> rounds;
  for (const HazardInstance& instance : finding.instances) {
    if (instance.pc && instance.pc != finding.pc) words.insert(*instance.pc);
    if (instance.round != finding.round) rounds.insert(instance.round);
  }
  std::string text;
  if (!words.empty()) text += fmt::format("\nIt repeats at pc {}.", first_few(words));
  if (!rounds.empty()) text += fmt::format("\nIt repeats in round {}.", first_few(rounds));
  return text;
}

float value_of(Fp16 half) { return std::bit_cast<float>(numerics::widen_fp16(half).bits); }

}  // namespace

bool Findings::is_suspect(const Record& record) const {
  const HazardEntry& entry = entry_of(record.first.hazard);
  return entry.hazard_class == HazardClass::kErratum && !options_.allows(entry.hazard) &&
         record.first.certain && (record.timed || !entry.is_race);
}

bool Findings::has_suspect() const {
  return std::ranges::any_of(findings_.records,
                             [&](const Record& record) { return is_suspect(record); });
}

bool Findings::is_other_race(const Record& record) const {
  return record.timed && entry_of(record.first.hazard).is_race && !is_suspect(record);
}

bool Findings::has_other_race() const {
  return std::ranges::any_of(findings_.records,
                             [&](const Record& record) { return is_other_race(record); });
}

template <class Involved>
bool Findings::blame_suspects(const Change& change, Involved is_involved) {
  bool found = false;
  for (Record& record : findings_.records) {
    if (!is_involved(record) || !is_suspect(record)) continue;
    if (record.change) {
      record.change->results.add(change.results);
    } else {
      record.change = change;
    }
    found = true;
  }
  return found;
}

bool Findings::convict(Labels labels, const Change& change) {
  const auto is_involved = [labels](const Record& record) { return (record.label & labels) != 0; };
  // The machine that it is held against has no races, so such a race is the likelier cause.
  const auto explains = [&](const Record& record) {
    return is_involved(record) && is_other_race(record);
  };
  return std::ranges::any_of(findings_.records, explains) || blame_suspects(change, is_involved);
}

bool Findings::convict_unlabelled(const Change& change, bool any) {
  return blame_suspects(change, [any](const Record& record) { return any || record.label == 0; });
}

std::optional<AffectedResults> Findings::results_of(const Record& record) const {
  if (record.label == 0) return std::nullopt;
  const AffectedResults& results =
      results_[static_cast<std::size_t>(std::countr_zero(record.label))];
  return results.elements != 0 ? std::optional(results) : std::nullopt;
}

std::optional<AffectedResults> Findings::changed_by(const Record& record) const {
  if (record.change) return record.change->results;
  // Program order does not do the damage of a race in the lanes, so its reach has to stand for it.
  const HazardEntry& entry = entry_of(record.first.hazard);
  const bool is_foreseen = entry.hazard_class == HazardClass::kErratum && entry.is_race &&
                           !record.timed && record.first.certain;
  return is_foreseen ? results_of(record) : std::nullopt;
}

HazardClass Findings::class_of(const Record& record) const {
  const Sighting& sighting = record.first;
  const HazardClass listed = entry_of(sighting.hazard).hazard_class;
  if (listed == HazardClass::kWarning && results_of(record)) return HazardClass::kError;
  // The timed run has shown that these entries came in time.
  if (record.timed && !sighting.certain && sighting.hazard == Hazard::kMulticastFillRace)
    return HazardClass::kWarning;
  return listed;
}

bool Findings::fails(const Record& record) const {
  const Hazard hazard = record.first.hazard;
  return options_.is_fatal(hazard) ||
         (!options_.allows(hazard) &&
          (class_of(record) == HazardClass::kError || changed_by(record).has_value()));
}

HazardInstance Findings::instance_of(const Seen& seen) const {
  HazardInstance instance{.round = seen.round, .op = seen.op, .count = seen.count};
  if (const auto* instruction = program_.find(seen.blamed)) instance.flit = instruction->slot;
  if (const int line = program_.context().sources().line(seen.blamed); line != 0)
    instance.line = line;
  if (is_known(seen.cycle)) instance.cycle = program_.in_round(seen.cycle, seen.round);
  if (seen.blamed.step != 0) instance.pc = seen.blamed.pc;
  return instance;
}

void Findings::fill_in(HazardSite& site, const Record& record) const {
  const Sighting& sighting = record.first;
  static_cast<HazardInstance&>(site) = instance_of(record.seen);
  site.hazard = sighting.hazard;
  site.mesh = program_.context().mesh();
  site.node = sighting.node();
  const auto text = [&](const Origin& origin) {
    return program_.text(origin, site.node, site.round) +
           program_.context().sources().note(origin) + "\n";
  };
  if (site.flit || sighting.blamed.is_outsider()) site.message = text(sighting.blamed);
  if (sighting.other.is_outsider() ||
      (sighting.other != Origin{} && sighting.other != sighting.blamed))
    site.message += text(sighting.other);
  site.message += record.describe(sighting.extent);
}

Finding Findings::finding_of(const Record& record) const {
  Finding finding;
  fill_in(finding, record);
  finding.hazard_class = class_of(record);
  finding.certain = record.first.certain;
  finding.allowed = options_.allows(finding.hazard);
  finding.fails = fails(record);
  finding.results = results_of(record);
  finding.changed = changed_by(record);
  for (const Seen& seen : record.instances) finding.instances.push_back(instance_of(seen));

  finding.message += repeats_text(finding);
  if (const auto& change = record.change; change && change->wanted) {
    finding.message +=
        fmt::format("\nThe first result that it changes is {:g}, and would be {:g} without it.",
                    value_of(change->got), value_of(*change->wanted));
  } else if (change) {
    finding.message += "\nWithout it the program takes another course.";
  } else if (finding.changed) {
    finding.message +=
        "\nThis mode gives the values of program order. Only a timed run can tell "
        "which of them the hardware gets wrong.";
  } else if (!finding.certain && !record.timed) {
    finding.message += "\nOnly a timed run can tell whether it happens on this machine.";
  } else if (finding.results && is_suspect(record)) {
    finding.message += "\nIt changes no result by more than its last place.";
  }
  finding.message += fmt::format("\n{}", entry_of(finding.hazard).fix);
  return finding;
}

std::vector<Finding> Findings::findings() const {
  std::vector<Finding> all;
  all.reserve(findings_.records.size());
  for (const Record& record : findings_.records) all.push_back(finding_of(record));
  sort_findings(all);
  return all;
}

std::vector<Finding> Findings::take_news(bool again) {
  std::vector<Finding> news;
  for (Record& record : findings_.records) {
    const Hazard hazard = record.first.hazard;
    const bool failing = fails(record);
    if (!failing &&
        (entry_of(hazard).hazard_class == HazardClass::kPerformance || options_.allows(hazard))) {
      continue;
    }
    // A harmless repeat of an erratum that has once done harm is no news.
    const std::int64_t harm =
        changed_by(record).value_or(results_of(record).value_or(AffectedResults{})).elements +
        (entry_of(hazard).hazard_class == HazardClass::kError ? record.seen.count : 0);
    const std::int64_t told = !failing ? 0 : again ? 1 + harm : 1;
    if (std::exchange(record.harm_told, told) != told) news.push_back(finding_of(record));
  }
  sort_findings(news);
  return news;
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
    margin.clock = record->first.clock.value_or(program_.context().domain_of(margin.node));
    margin.guarded = record->guarded;
  }
  return all;
}

void sort_findings(std::vector<Finding>& findings) {
  // The order in which two units' findings turn up depends on how lazily the units compute.
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.hazard_class, !finding.certain, finding.round, !finding.cycle,
                      finding.cycle, finding.flit, finding.mesh, finding.node, finding.hazard);
  });
}

}  // namespace ktsim
