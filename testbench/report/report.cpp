// The figures that follow from a report's counts.
#include "testbench/report/report.h"

#include <algorithm>
#include <map>

#include "isa/machine/unit_kind.h"

namespace ktsim {

std::string_view to_string(Use use) {
  static constexpr std::array<std::string_view, kUses> kNames{
      "busy", "idle", "dispatch", "credit", "memory", "link", "bank", "dependency"};
  return kNames[static_cast<std::size_t>(use)];
}

std::string_view to_string(Outcome outcome) {
  static constexpr std::array kNames{"ok", "fault", "hang", "mismatch"};
  return kNames[static_cast<std::size_t>(outcome)];
}

std::string_view to_string(Verdict verdict) {
  static constexpr std::array kNames{"sound", "wrong", "unchecked"};
  return kNames[static_cast<std::size_t>(verdict)];
}

std::vector<std::string> uncalibrated_parts(const Report& report) {
  const bool used_links =
      report.used_links || std::ranges::any_of(report.other_meshes, &Report::used_links);
  if (report.timing == Timing::kTimed && used_links &&
      report.machine.mesh_order != Machine().mesh_order)
    return {"mesh_order"};
  return {};
}

Outcome Report::outcome() const {
  if (std::ranges::any_of(foreign, [](const auto& unit) { return unit.failure.has_value(); }))
    return Outcome::kMismatch;
  if (hang) return Outcome::kHang;
  const bool clean =
      std::ranges::all_of(rounds, [](const auto& round) { return round.faults.empty(); });
  Outcome worst = clean ? Outcome::kOk : Outcome::kFault;
  if (firmware) worst = std::max(worst, firmware->outcome);
  for (const Report& mesh : other_meshes) worst = std::max(worst, mesh.outcome());
  return worst;
}

Verdict Report::verdict() const {
  const bool is_excused = outcome() == Outcome::kFault && faults_allowed &&
                          (!firmware || firmware->outcome == Outcome::kOk);
  if ((outcome() != Outcome::kOk && !is_excused) || std::ranges::any_of(hazards, &Finding::fails))
    return Verdict::kWrong;
  return checked && !stopped ? Verdict::kSound : Verdict::kUnchecked;
}

Cycles Report::cycles() const {
  Cycles sum = 0;
  for (const RoundReport& round : rounds) sum += round.cycles.value_or(0);
  return sum;
}

Cycles Report::settle_cycles() const {
  Cycles sum = 0;
  for (const RoundReport& round : rounds) sum += round.settle_cycles;
  return sum;
}

double Report::seconds() const {
  std::map<double, Cycles> by_rate;
  for (const RoundReport& round : rounds)
    by_rate[round.clock_mhz != 0 ? round.clock_mhz : machine.clock_mhz] += round.cycles.value_or(0);
  double sum = 0;
  for (const auto& [mhz, count] : by_rate) sum += static_cast<double>(count) / (mhz * 1e6);
  return sum;
}

double Report::rate(std::int64_t count) const {
  return static_cast<double>(count) /
         static_cast<double>(std::max<Cycles>(cycles() + settle_cycles(), 1));
}

double Report::share_of_peak_macs() const {
  const Clocks clocks(machine.rates());
  double peak = 0;
  for (const UnitProfile& unit : profile->units) {
    if (const UnitKind& kind = unit_kind(unit.kind); kind.peak_macs)
      peak += static_cast<double>(kind.peak_macs(machine)) *
              (clocks.mhz(kind.clock) / machine.clock_mhz);
  }
  return peak == 0 ? 0 : rate(profile->macs) / peak;
}

double Report::share_of_bandwidth(std::int64_t bytes) const {
  // The agent moves a word a cycle, and DRAM two.
  const Clocks clocks(machine.rates());
  const double words = std::min(clocks.mhz(Domain::kAgent), 2 * clocks.mhz(Domain::kDram));
  return rate(bytes) / kWordBytes / (words / machine.clock_mhz);
}

}  // namespace ktsim
