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
  const double peak = Peaks::of(machine).macs;
  return peak == 0 ? 0 : rate(profile->macs) / peak;
}

double Report::share_of_bandwidth(std::int64_t bytes) const {
  return rate(bytes) / Peaks::of(machine).bytes;
}

Peaks Peaks::of(const Machine& machine) {
  const Clocks clocks(machine.rates());
  const auto per_cycle = [&](Domain clock) { return clocks.mhz(clock) / machine.clock_mhz; };
  // The agent moves a word a cycle, and DRAM two.
  Peaks peaks{.bytes =
                  kWordBytes * std::min(per_cycle(Domain::kAgent), 2 * per_cycle(Domain::kDram))};
  for (const NodeId node : machine.map.units()) {
    const UnitKind& kind = unit_kind(machine.map.kind(node));
    if (kind.peak_macs)
      peaks.macs += static_cast<double>(kind.peak_macs(machine)) * per_cycle(kind.clock);
    if (kind.runs_kernels) peaks.lane_ops += kLanes * per_cycle(kind.clock);
  }
  return peaks;
}

const Names& Report::names_of(std::size_t op) const {
  const auto found = std::ranges::lower_bound(names, op, {}, &OpNamed::op);
  return or_none(found != names.end() && found->op == op ? found->names : nullptr);
}

const TensorName* Report::tensor_at(Address address, std::size_t op) const {
  for (auto at = std::ranges::upper_bound(names, op, {}, &OpNamed::op); at != names.begin();) {
    const std::vector<TensorName>& tensors = (--at)->names->tensors;
    const auto found = std::find_if(tensors.rbegin(), tensors.rend(),
                                    [&](const TensorName& each) { return each.holds(address); });
    if (found != tensors.rend()) return found->name.empty() ? nullptr : &*found;
  }
  return nullptr;
}

Cost Report::cost() const {
  Cost sum;
  for (const RoundReport& round : rounds) sum += round.cost;
  for (const HostAccessed& transfer : transfers) sum += cost_of(transfer);
  return sum;
}

}  // namespace ktsim
