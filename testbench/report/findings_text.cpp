// Findings and margins in words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "isa/machine/instruction_text.h"
#include "testbench/io/text.h"
#include "testbench/report/report.h"

namespace ktsim {
namespace {

/// The word before `cycle`, where a machine has several clocks.
std::string clock_text(const Report& report, Domain clock) {
  return Clocks(report.machine.rates()).all_same_rate() ? "" : std::string(to_string(clock)) + " ";
}

std::string moment_text(const Report& report, const HazardSite& site) {
  std::string text = fmt::format("{}, round {}", place_text(report, site), site.round);
  if (site.cycle)
    text += fmt::format(", {}cycle {}", clock_text(report, Domain::kMesh), *site.cycle);
  if (site.count > 1) text += fmt::format(" ({} times in all)", site.count);
  return text;
}

}  // namespace

std::string place_text(const Report& report, const HazardSite& site) {
  const std::string node = site.at_router() ? "router " + to_string(site.node)
                                            : node_text(report.machine.map, site.node);
  return node + mesh_suffix(site.mesh);
}

std::string finding_text(const Report& report, const Finding& finding) {
  std::string text =
      fmt::format("{}[{}]: {}{}\n", to_string(finding.hazard_class), entry_of(finding.hazard).id,
                  moment_text(report, finding), finding.certain ? "" : ", under some timing");
  text += indented(finding.message);
  if (const auto& results = finding.changed ? finding.changed : finding.results) {
    text += indented(fmt::format("{} elements that the host reads {} it, from {} to {}.",
                                 results->elements, finding.changed ? "are spoilt by" : "depend on",
                                 to_string(results->first), to_string(results->last)));
  }
  if (const auto tensors = tensors_of(report, finding); !tensors.empty()) {
    text += indented(
        fmt::format("{}: {}", plural(std::ssize(tensors), "tensor"), fmt::join(tensors, ", ")));
  }
  return text + names_line(report, finding.op) +
         indented(fmt::format("in {}: op {}", report.source, finding.op));
}

std::string findings_text(const Report& report, HazardClass least) {
  std::string text;
  for (const Finding& finding : report.hazards) {
    if (finding.fails || (!finding.allowed && finding.hazard_class <= least))
      text += finding_text(report, finding);
  }
  return text;
}

std::string hazard_counts_text(const Report& report) {
  std::string text;
  const auto add = [&](std::string_view label, auto predicate) {
    const auto count = std::ranges::count_if(report.hazards, predicate);
    if (count != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, label);
  };
  for (const HazardClass each : {HazardClass::kError, HazardClass::kErratum, HazardClass::kWarning,
                                 HazardClass::kPerformance}) {
    add(to_string(each), [&](const Finding& finding) {
      return finding.hazard_class == each && finding.certain && !finding.allowed;
    });
  }
  add("under some timing",
      [](const Finding& finding) { return !finding.certain && !finding.allowed; });
  add("allowed", [](const Finding& finding) { return finding.allowed; });
  return text.empty() ? "none" : text;
}

std::string slack_text(const Report& report, const Margin& margin) {
  return fmt::format("{} {}cycles", margin.slack, clock_text(report, margin.clock));
}

std::string margins_text(const Report& report) {
  std::string text;
  for (const Margin& margin : report.margins) {
    text += fmt::format("margin[{}]: {}, {}, {}\n{}", entry_of(margin.hazard).id,
                        slack_text(report, margin),
                        margin.guarded     ? "guarded"
                        : margin.slack < 0 ? "overtaken"
                                           : "by timing alone",
                        moment_text(report, margin), indented(margin.message));
  }
  return text;
}

}  // namespace ktsim
