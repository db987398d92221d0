// The report in words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "isa/machine/instruction_text.h"
#include "isa/machine/unit_kind.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/presets.h"
#include "testbench/io/text.h"
#include "testbench/report/breakdown.h"
#include "testbench/report/report.h"

namespace ktsim {
namespace {

std::string duration(double seconds) {
  if (seconds >= 1) return fmt::format("{:.3f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.3f} ms", seconds * 1e3)
                         : fmt::format("{:.2f} us", seconds * 1e6);
}

std::string unit_table(const Report& report) {
  // A cause that no unit has would be a column of zeros.
  std::vector<Use> columns{Use::kBusy, Use::kIdle};
  const std::vector<UnitProfile>& units = report.profile->units;
  std::ranges::copy_if(kStalls, std::back_inserter(columns), [&](Use cause) {
    return std::ranges::any_of(units, [&](const UnitProfile& unit) { return unit[cause] != 0; });
  });
  const auto cell = [](Use use, std::string_view text) {
    return fmt::format("{:>{}}", text, std::max<std::size_t>(to_string(use).size(), 6) + 2);
  };
  std::string text = fmt::format("  {:<20}", "unit");
  for (const Use use : columns) text += cell(use, to_string(use));
  for (const UnitProfile& unit : units) {
    if (unit.instructions == 0) continue;
    text += fmt::format("\n  {:<20}", node_text(report.machine.map, unit.node));
    for (const Use use : columns) text += cell(use, percent(unit[use], report.cycles()));
  }
  const auto unused = std::ranges::count(units, 0, &UnitProfile::instructions);
  if (unused != 0) text += fmt::format("\n  and {} with no work", many(unused, "unit"));
  return text + "\n";
}

/// As in `min, 1 cluster and 1 vector core, pumped`, and then each key that is not the default.
std::string machine_line(const Report& report) {
  const Machine& machine = report.machine;
  std::vector<std::string> parts;
  const std::string card(card_name(machine));
  if (!card.empty())
    parts.push_back(
        fmt::format("{} at {} MHz, {} meshes", card, machine.clock_mhz, machine.meshes));
  if (const auto name = preset_name(machine.map); !name.empty()) parts.emplace_back(name);
  for (const UnitKind& kind : unit_kinds()) {
    if (const auto count = std::ssize(machine.map.units(kind.id)); count != 0)
      parts.push_back(counted(count, to_string(kind.id)));
  }
  parts.emplace_back(machine.pumped ? "pumped" : "not pumped");
  Machine usual = card.empty() ? Machine() : load_machine(card, {});
  usual.clock_mhz = card.empty() ? usual.clock_mhz : machine.clock_mhz;
  usual.map = machine.map;
  usual.pumped = machine.pumped;
  if (report.numerics == Numerics::kReference) {
    parts.emplace_back("reference numerics");
    usual.errata = machine.errata;
  }
  std::ranges::copy(changed_keys(machine, usual), std::back_inserter(parts));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string saturation_line(const Report& report) {
  if (report.saturations.empty()) return "none";
  static constexpr std::array kPlaces{"sub-tile", "L1 word", "register chunk"};
  const auto& [round, site, mesh] = report.saturations.front();
  const std::size_t op = report.rounds[round].op;
  std::string text =
      fmt::format("{}, first in round {} on {}{}, {} {}", many(report.saturated, "element"), round,
                  node_text(report.machine.map, site.node), mesh_suffix(mesh),
                  kPlaces[static_cast<std::size_t>(site.where)], site.index);
  if (site.address) {
    text += ", at " + to_string(*site.address);
    if (const TensorName* tensor = report.tensor_at(*site.address, op))
      text += " in " + tensor->name;
  }
  const std::string names = names_text(report, op);
  return names.empty() ? text : fmt::format("{} ({})", text, names);
}

}  // namespace

std::string bottleneck_text(const Report& report) {
  if (!report.foreign.empty())
    return "Foreign units are not profiled, so the table leaves them out.";
  const Cost cost = report.cost();
  if (cost.unit_cycles == 0 && cost.path[Cause::kMover] == 0)
    return "There is no bottleneck: no unit had any work.";
  const CauseWords& worst = cost.path.largest();
  const double bandwidth = Roofline(cost, card_peaks(report)).share_of_bandwidth;
  // Memory that holds units up while its data path is mostly empty does so by its latency.
  const std::string_view aspect = worst.cause != Cause::kMemory ? ""
                                  : bandwidth < 0.8             ? " latency"
                                                                : " bandwidth";
  const std::string cause = fmt::format("{}{}, with {} of the critical path", worst.bottleneck,
                                        aspect, percent(cost.path[worst.cause], cost.cycles()));
  if (cost.lone_cycles <= cost.path[worst.cause]) return "The bottleneck is " + cause + ".";
  return fmt::format(
      "The bottleneck is idle units: {} of the cycles are in rounds that kick a single unit. Next "
      "is {}.",
      percent(cost.lone_cycles, cost.cycles()), cause);
}

std::string clamped_text(const ClampedInput& input) {
  return fmt::format("tensor {} is clamped as it is loaded: its format cannot hold {}",
                     input.tensor, many(input.elements, "value"));
}

std::string saturation_text(const Report& report) {
  if (report.saturated == 0) return {};
  return fmt::format("warning: {}: saturated at 65504: {}\n", report.source,
                     saturation_line(report));
}

std::string summary_text(const Report& report) {
  std::size_t faults = 0;
  for (const RoundReport& round : report.rounds) faults += round.faults.size();
  for (const Report& mesh : report.other_meshes) {
    for (const RoundReport& round : mesh.rounds) faults += round.faults.size();
  }
  const Outcome outcome = report.outcome();
  std::string text =
      fmt::format("{}: {}{}, {}\n", report.source, to_string(report.verdict()),
                  outcome == Outcome::kOk ? "" : fmt::format(" ({})", to_string(outcome)),
                  many(std::ssize(report.rounds), "round"));
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<11}{}\n", label, value);
  };
  line("machine", machine_line(report));
  if (report.profile) {
    const Profile& profile = *report.profile;
    std::set<double> rates;
    for (const RoundReport& round : report.rounds) rates.insert(round.clock_mhz);
    rates.erase(0);
    if (rates.empty()) rates.insert(report.machine.clock_mhz);
    line("cycles",
         fmt::format("{}{} ({} at {} MHz), and {} for writes to settle",
                     with_commas(report.cycles()),
                     Clocks(report.machine.rates()).all_same_rate() ? "" : " of the mesh's clock",
                     duration(report.seconds()), fmt::join(rates, " and "),
                     with_commas(report.settle_cycles())));
    if (const auto timed = std::ranges::count_if(
            report.rounds, [](const RoundReport& round) { return round.cycles.has_value(); });
        timed != std::ssize(report.rounds))
      line("timed", many(timed, "round") + "; the others ran fast");
    line("of peak", fmt::format("{} of MACs, {} of read and {} of write bandwidth",
                                percent(report.share_of_peak_macs()),
                                percent(report.share_of_bandwidth(profile.bytes_read)),
                                percent(report.share_of_bandwidth(profile.bytes_written))));
  } else {
    line("cycles", "not counted in the fast mode");
  }
  if (const auto parts = uncalibrated_parts(report); !parts.empty())
    line("timing", fmt::format("a prediction, uncalibrated for {}", fmt::join(parts, ", ")));
  if (const Conflicts conflicts = report.conflicts(); conflicts.count != 0) {
    std::string waits = "which wait " + many(conflicts.stalled, "cycle");
    if (conflicts.would_stall != 0)
      waits += fmt::format("; with one port, {} more", with_commas(conflicts.would_stall));
    line("conflicts", fmt::format("{} to L1, {}", many(conflicts.count, "write"), waits));
  }
  line("saturated", saturation_line(report));
  for (const ClampedInput& input : report.clamped_inputs) line("inputs", clamped_text(input));
  line("faults", faults == 0
                     ? "none"
                     : fmt::format("{}{}", faults, report.faults_allowed ? ", allowed" : ""));
  line("hazards", report.checked ? hazard_counts_text(report) : "not checked");
  if (const auto& core = report.firmware) {
    line("firmware",
         fmt::format("{} after {}{}",
                     core->exit_code ? fmt::format("exit code {}", *core->exit_code) : "stopped",
                     many(core->instructions, "instruction"),
                     core->cycles ? " and " + with_commas(*core->cycles) + " cycles" : ""));
  }
  for (const ForeignReport& unit : report.foreign) {
    line("foreign",
         fmt::format("{}: {}, {} in and {} out", node_text(report.machine.map, unit.node),
                     many(unit.instructions, "instruction"), many(unit.received, "flit"),
                     with_commas(unit.sent)));
  }
  if (const auto tally = report.lockstep()) {
    line("lockstep", fmt::format("{}{} compared", many(tally->flits, "flit"),
                                 tally->writes == 0 ? "" : " and " + many(tally->writes, "write")));
  }
  if (const auto lucky = std::ranges::find(report.margins, false, &Margin::guarded);
      lucky != report.margins.end() && lucky->slack >= 0) {
    const Margin& tightest = *lucky;
    line("margin",
         fmt::format("only timing prevents {} on {}, by {}", entry_of(tightest.hazard).id,
                     node_text(report.machine.map, tightest.node), slack_text(report, tightest)));
  }
  if (report.saved_rounds)
    line("checkpoint", "holds " + many(static_cast<std::int64_t>(*report.saved_rounds), "round"));
  if (report.shadow) text += "\n" + shadow_text(report);
  if (!report.profile) return text;
  if (!report.profile->units.empty()) text += "\n" + unit_table(report);
  for (const Report& mesh : report.other_meshes)
    text += fmt::format("\n{}:\n{}", mesh.source, unit_table(mesh));
  return text + "\n" + bottleneck_text(report) + "\n";
}

}  // namespace ktsim
