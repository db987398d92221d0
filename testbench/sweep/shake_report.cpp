// What shaking found, for a person and as JSON.
#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "testbench/sweep/command_line.h"
#include "testbench/sweep/shake.h"

namespace ktsim {
namespace {

using Json = nlohmann::ordered_json;

std::string replay_command(std::vector<std::string> words, int seed) {
  words.insert(words.end(), {"--set", fmt::format("shake_seed={}", seed)});
  return command_line(words);
}

std::string outcome_text(const PointResult& result) {
  const bool has_run = result.outcome <= PointOutcome::kHang;
  return fmt::format("{}{}{}", has_run ? to_string(result.verdict) : to_string(result.outcome),
                     result.error.empty() ? "" : ": ", result.error);
}

std::string hazards_line(const PointResult& result) {
  if (result.hazards.empty()) return {};
  return fmt::format("    hazards: {}\n", fmt::join(result.hazards, ", "));
}

std::string change_text(const ShakeReport& report, const ShakeChange& change) {
  std::vector<std::string> parts;
  if (change.result.outcome != report.unshaken.outcome)
    parts.push_back(outcome_text(change.result));
  if (const auto& difference = change.difference) {
    parts.push_back(fmt::format("{} of {} bytes differ, the first at offset {} (op {}, address {})",
                                difference->bytes, report.result_bytes, difference->offset,
                                difference->op, to_string(difference->address)));
  }
  if (parts.empty()) parts.emplace_back("the bytes differ");
  return fmt::format("  seed {}: {}\n{}", change.seed, fmt::join(parts, "; "),
                     hazards_line(change.result));
}

Json or_null(std::optional<Cycles> value) { return value ? Json(*value) : Json(); }

Json result_json(const PointResult& result) {
  return {{"verdict", to_string(result.verdict)},
          {"outcome", to_string(result.outcome)},
          {"cycles", or_null(result.cycles)},
          {"digest", result.digest.empty() ? Json() : Json(result.digest)},
          {"hazards", result.hazards},
          {"error", result.error}};
}

}  // namespace

std::string shake_text(const ShakeReport& report, const std::vector<std::string>& run_command) {
  const auto [first, seeds] = report.options;
  std::string text = fmt::format("{}: {}: ", report.source, to_string(report.verdict()));
  const std::string tried = fmt::format("{} seed{}", seeds, seeds == 1 ? "" : "s");
  text += report.changes.empty()
              ? fmt::format("the result is the same under {}\n", tried)
              : fmt::format("the result changes under {} of {}\n", report.changes.size(), tried);
  text += "  unshaken: " + outcome_text(report.unshaken);
  if (report.unshaken.cycles) text += fmt::format(", {} cycles", *report.unshaken.cycles);
  text += fmt::format("\n{}", hazards_line(report.unshaken));
  if (report.least_cycles) {
    text += fmt::format("  seeds {} to {}: {} to {} cycles", first, first + seeds - 1,
                        *report.least_cycles, *report.most_cycles);
    if (report.least_slack) text += fmt::format(", least slack {}", *report.least_slack);
    text += "\n";
  }
  if (const auto& wrong = report.first_wrong;
      wrong && report.changes.empty() && report.unshaken.verdict != Verdict::kWrong) {
    text += fmt::format("  seed {}: {}\n    replay: {}\n", wrong->seed, outcome_text(wrong->result),
                        replay_command(run_command, wrong->seed));
  }
  const std::size_t shown = std::min(report.changes.size(), ShakeReport::kExplainedSeeds);
  for (const ShakeChange& change : std::span(report.changes).first(shown)) {
    text += change_text(report, change);
    text += fmt::format("    replay: {}\n", replay_command(run_command, change.seed));
  }
  if (report.changes.size() > shown) {
    text += fmt::format("  and {} more\n", report.changes.size() - shown);
  }
  if (report.result_bytes == 0) {
    text += "  The capture reads nothing back, so only outcomes are compared. Add --dump.\n";
  }
  return text;
}

std::string shake_json_text(const ShakeReport& report,
                            const std::vector<std::string>& run_command) {
  Json changes = Json::array();
  for (const ShakeChange& change : report.changes) {
    Json json{{"seed", change.seed}};
    json.update(result_json(change.result));
    json["difference"] = nullptr;
    if (const auto& difference = change.difference) {
      json["difference"] = {{"bytes", difference->bytes},
                            {"offset", difference->offset},
                            {"op", difference->op},
                            {"address", difference->address.value}};
    }
    json["replay"] = replay_command(run_command, change.seed);
    changes.push_back(std::move(json));
  }
  const Json json{{"format", "ktsim-shake"},
                  {"version", 1},
                  {"verdict", to_string(report.verdict())},
                  {"stable", report.changes.empty()},
                  {"first_seed", report.options.first_seed},
                  {"seeds", report.options.seeds},
                  {"result_bytes", report.result_bytes},
                  {"least_cycles", or_null(report.least_cycles)},
                  {"most_cycles", or_null(report.most_cycles)},
                  {"least_slack", or_null(report.least_slack)},
                  {"unshaken", result_json(report.unshaken)},
                  {"changes", changes}};
  // A path need not be UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ktsim
