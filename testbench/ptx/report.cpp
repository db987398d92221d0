// The findings, the summary and the JSON report of a launch.
#include "testbench/ptx/report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "testbench/io/text.h"

namespace ktsim::ptx {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr std::size_t kWorstLines = 5;

std::string_view class_of(const Finding& finding) {
  return finding.is_error() ? "error" : "warning";
}

std::string_view outcome_of(const Result& result) {
  std::string_view outcome = "ok";
  for (const Finding& finding : result.findings) {
    if (finding.kind >= Finding::Kind::kDeadlock) return "hang";
    if (finding.kind >= Finding::Kind::kBadAccess) return "fault";
    if (finding.kind == Finding::Kind::kSharedRace) outcome = "race";
    if (finding.is_error() && outcome == "ok") outcome = "undefined";
  }
  return outcome;
}

Json point_json(Dim3 point) { return Json::array({point.x, point.y, point.z}); }

Json finding_json(const Finding& finding) {
  return {{"id", to_string(finding.kind)},
          {"class", class_of(finding)},
          {"line", finding.line},
          {"source", finding.source.empty() ? Json() : Json(finding.source)},
          {"statement", finding.statement},
          {"block", point_json(finding.block)},
          {"thread", point_json(finding.thread)},
          {"count", finding.count},
          {"message", finding.message}};
}

Json bank_json(const BankUse& use) {
  Json addresses = Json::array();
  for (int lane = 0; lane < kWarpSize; ++lane)
    addresses.push_back((use.lanes >> lane & 1) != 0 ? Json(use.addresses[lane]) : Json());
  return {{"line", use.line},         {"statement", use.statement},
          {"accesses", use.accesses}, {"conflicts", use.conflicts},
          {"bytes", use.bytes},       {"worst_conflicts", use.worst_conflicts},
          {"addresses", addresses},   {"pattern", access_pattern(use)}};
}

}  // namespace

std::string findings_text(const Kernel& kernel, const Result& result) {
  std::string text;
  for (const Finding& finding : result.findings) {
    text += fmt::format("{}[{}]: {}:{}{}, block {}, thread {}{}\n", class_of(finding),
                        to_string(finding.kind), kernel.file, finding.line,
                        finding.source.empty() ? "" : " (" + finding.source + ")",
                        to_string(finding.block), to_string(finding.thread),
                        finding.count > 1 ? fmt::format(", and {} more", finding.count - 1) : "");
    text += indented(finding.statement) + indented(finding.message);
  }
  return text;
}

std::string summary_text(const Kernel& kernel, const Launch& launch, const Result& result) {
  std::string text =
      fmt::format("{}: {}, {} of {}, {}, {}\n", kernel.functions.front().name, outcome_of(result),
                  counted(result.blocks, "block"),
                  counted(static_cast<std::int64_t>(launch.block.volume()), "thread"),
                  counted(result.statements, "warp statement"),
                  counted(result.shared_bank_conflicts(), "shared bank conflict"));
  for (const BankUse& use :
       std::span(result.banks).first(std::min(kWorstLines, result.banks.size()))) {
    if (use.conflicts == 0) break;
    text += fmt::format("  line {}: {} in {} access{}\n    {}\n    {}\n", use.line,
                        counted(use.conflicts, "conflict"), use.accesses,
                        use.accesses == 1 ? "" : "es", use.statement, access_pattern(use));
  }
  return text;
}

std::string report_json_text(const Kernel& kernel, const Launch& launch, const Options& options,
                             const Result& result) {
  Json json{{"format", "ktsim-ptx-report"},
            {"version", kVersion},
            {"outcome", outcome_of(result)},
            {"entry", kernel.functions.front().name},
            {"grid", point_json(launch.grid)},
            {"block", point_json(launch.block)},
            {"mma", options.mma == MmaMode::kExact ? "exact" : "split16"},
            {"fraction_bits", options.fraction_bits ? Json(*options.fraction_bits) : Json()},
            {"blocks", result.blocks},
            {"statements", result.statements},
            {"shared_bank_conflicts", result.shared_bank_conflicts()},
            {"output", result.output},
            {"findings", Json::array()},
            {"banks", Json::array()}};
  for (const Finding& finding : result.findings) json["findings"].push_back(finding_json(finding));
  for (const BankUse& use : result.banks) json["banks"].push_back(bank_json(use));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ktsim::ptx
