// What went wrong, in words.
#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "testbench/report/report.h"

namespace ktsim {
namespace {

std::string round_text(const Report& report, std::size_t round) {
  return fmt::format("{}: op {} (round {})", report.source, report.rounds[round].op, round);
}

/// The first mesh's own report, and then each other's.
std::vector<const Report*> all_meshes(const Report& report) {
  std::vector<const Report*> meshes{&report};
  for (const Report& mesh : report.other_meshes) meshes.push_back(&mesh);
  return meshes;
}

std::string first_fault(const Report& report) {
  for (const Report* mesh : all_meshes(report)) {
    for (std::size_t round = 0; round < mesh->rounds.size() && !report.faults_allowed; ++round) {
      const std::vector<FaultReport>& faults = mesh->rounds[round].faults;
      if (faults.empty()) continue;
      return fmt::format("{} faults in round {}: {}", node_text(report.machine.map, faults[0].node),
                         round, faults[0].message);
    }
  }
  return {};
}

}  // namespace

std::string fault_text(const Report& report, std::size_t round, const FaultReport& fault) {
  return fmt::format("fault: {}: {} signals code {}\n  {}\n{}", round_text(report, round),
                     node_text(report.machine.map, fault.node), fault.code, fault.message,
                     names_line(report, report.rounds[round].op));
}

std::string problems_text(const Report& report) {
  std::string text = trap_text(report);
  for (std::size_t round = 0; round < report.rounds.size() && !report.faults_allowed; ++round) {
    for (const FaultReport& fault : report.rounds[round].faults)
      text += fault_text(report, round, fault);
  }
  for (const ForeignReport& unit : report.foreign) {
    if (!unit.failure) continue;
    text += fmt::format(
        "mismatch: {}: {}\n",
        report.rounds.empty() ? report.source : round_text(report, report.rounds.size() - 1),
        *unit.failure);
  }
  if (const auto& core = report.firmware; core && core->outcome != Outcome::kOk) {
    text += fmt::format("{}: {}: pc {:#010x}{}: {}\n  {}\n", to_string(core->outcome), core->source,
                        core->pc, core->symbol.empty() ? "" : " in " + core->symbol,
                        core->instruction, core->problem);
  }
  if (report.hang) {
    text +=
        fmt::format("hang: {}: {}\n", round_text(report, report.hang->round), report.hang->host);
    for (const HangReport::Wait& wait : report.hang->waits) text += "  " + wait.message + "\n";
    text += names_line(report, report.rounds[report.hang->round].op);
  }
  for (const Report& mesh : report.other_meshes) text += problems_text(mesh);
  return text;
}

std::string cause_text(const Report& report) {
  if (report.verdict() == Verdict::kSound) return {};
  if (report.verdict() == Verdict::kUnchecked) {
    return report.paused    ? "the run was stopped before its end"
           : report.stopped ? "the run was interrupted"
                            : "the hazard checks were off";
  }
  if (const auto& trap = report.trap) {
    return fmt::format("trapped {} at {}, in round {}", trap->kind,
                       node_text(report.machine.map_of(trap->mesh), trap->node), trap->round);
  }
  for (const ForeignReport& unit : report.foreign) {
    if (unit.failure) return unit.failure->substr(0, unit.failure->find('\n'));
  }
  const auto failing = std::ranges::find_if(report.hazards, &Finding::fails);
  std::string finding = failing == report.hazards.end()
                            ? ""
                            : fmt::format("{} at {}, in round {}", entry_of(failing->hazard).id,
                                          place_text(report, *failing), failing->round);
  for (const Report* mesh : all_meshes(report)) {
    if (const auto& hang = mesh->hang) {
      return fmt::format("round {} hangs: {}{}", hang->round,
                         hang->waits.empty() ? hang->host : hang->waits.front().message,
                         finding.empty() ? "" : ", after " + finding);
    }
  }
  if (std::string fault = first_fault(report); !fault.empty()) return fault;
  const bool by_firmware = report.firmware && report.firmware->outcome != Outcome::kOk;
  return by_firmware ? report.firmware->problem : finding;
}

std::string ids_to_allow(const Report& report) {
  if (report.outcome() > Outcome::kFault || report.trap ||
      (report.firmware && report.firmware->outcome != Outcome::kOk))
    return {};
  std::set<std::string_view> ids;
  if (!first_fault(report).empty()) ids.insert(entry_of(Hazard::kUnitFault).id);
  for (const Finding& finding : report.hazards) {
    if (finding.fails) ids.insert(entry_of(finding.hazard).id);
  }
  return fmt::format("{}", fmt::join(ids, ","));
}

}  // namespace ktsim
