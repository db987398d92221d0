// The figures that follow from a report's counts.
#include "testbench/report/report.h"

#include <algorithm>
#include <map>

#include "isa/machine/unit_kind.h"
#include "isa/mesh/beats.h"
#include "testbench/input/machine_file.h"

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
  if (report.timing != Timing::kTimed) return {};
  // The recordings vary these, or they do not bear on timing.
  const Machine& machine = report.machine;
  Machine recorded;
  for (const auto key :
       {&Machine::clock_mhz, &Machine::cluster_clock_mhz, &Machine::vector_clock_mhz,
        &Machine::agent_clock_mhz, &Machine::dram_clock_mhz})
    recorded.*key = machine.*key;
  for (const auto key : {&Machine::dram_read_latency, &Machine::dram_write_latency,
                         &Machine::dram_gib, &Machine::meshes, &Machine::shake_cycles})
    recorded.*key = machine.*key;
  for (const auto key : {&Machine::pumped, &Machine::agent_l2, &Machine::unit_l2,
                         &Machine::unit_crossings, &Machine::agent_crossings})
    recorded.*key = machine.*key;
  recorded.mesh_maps = machine.mesh_maps;
  recorded.errata.shuffle_not_predicated = machine.errata.shuffle_not_predicated;
  if (machine.l1_rams == 1) recorded.l1_interleave = machine.l1_interleave;
  if (machine.vector_l1_rams == 1) recorded.vector_l1_interleave = machine.vector_l1_interleave;
  if (!report.used_links && std::ranges::none_of(report.other_meshes, &Report::used_links))
    recorded.mesh_order = machine.mesh_order;
  if (report.numerics == Numerics::kReference) recorded.errata = machine.errata;
  std::vector<std::string> keys = changed_keys(machine, recorded);
  for (std::string& key : keys) key.erase(key.find('='));
  if (report.numerics == Numerics::kReference) keys.emplace_back("errata");
  return keys;
}

std::optional<LockstepTally> Report::lockstep() const {
  std::optional<LockstepTally> sum;
  for (const ForeignReport& unit : foreign) {
    if (!unit.lockstep) continue;
    if (!sum) sum.emplace();
    sum->flits += unit.lockstep->flits;
    sum->writes += unit.lockstep->writes;
    if (!sum->mismatch) sum->mismatch = unit.lockstep->mismatch;
  }
  return sum;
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
  if ((outcome() != Outcome::kOk && !is_excused) || trap ||
      std::ranges::any_of(hazards, &Finding::fails))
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
  const double agent_bytes = static_cast<double>(kWordBytes) * Beats(machine).returned_words();
  Peaks peaks{.bytes = std::min(agent_bytes * per_cycle(Domain::kAgent),
                                machine.dram_bytes_per_cycle * per_cycle(Domain::kDram))};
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

Conflicts Report::conflicts() const {
  Conflicts sum;
  if (!profile) return sum;
  for (const RamProfile& ram : profile->rams) sum += ram.conflicts;
  for (const Report& mesh : other_meshes) sum += mesh.conflicts();
  return sum;
}

Cost Report::cost() const {
  Cost sum;
  for (const RoundReport& round : rounds) sum += round.cost;
  for (const HostAccessed& transfer : transfers) sum += cost_of(transfer);
  return sum;
}

}  // namespace ktsim
