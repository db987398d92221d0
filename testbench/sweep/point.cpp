// Runs a point, and names and stores its result.
#include "testbench/sweep/point.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "testbench/input/capture_digest.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/digest.h"
#include "testbench/sweep/storage.h"

namespace ktsim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 6> kOutcomes{"missing", "ok",      "fault",
                                                    "hang",    "refused", "crash"};

constexpr auto kPointCounts =
    std::to_array<std::pair<const char*, std::optional<std::int64_t> PointResult::*>>({
        {"cycles", &PointResult::cycles},
        {"least_slack", &PointResult::least_slack},
        {"conflicts", &PointResult::conflicts},
        {"stall_cycles", &PointResult::stall_cycles},
        {"one_port_cycles", &PointResult::one_port_cycles},
        {"ram_bits", &PointResult::ram_bits},
        {"queue_bits", &PointResult::queue_bits},
    });

std::optional<double> busy_share(const Report& report, NodeKind kind) {
  Cycles busy = 0;
  Cycles all = 0;
  for (const UnitProfile& unit : report.profile->units) {
    if (unit.kind != kind) continue;
    busy += unit[Use::kBusy];
    all += report.cycles();
  }
  if (all == 0) return std::nullopt;
  return static_cast<double>(busy) / static_cast<double>(all);
}

template <class Value>
void store(Json& json, const char* name, const std::optional<Value>& value) {
  if (value) json[name] = *value;
}

template <class Value>
void fetch(const Json& json, const char* name, std::optional<Value>& value) {
  if (json.contains(name)) value = json.at(name).get<Value>();
}

}  // namespace

std::string_view to_string(PointOutcome outcome) {
  return kOutcomes[static_cast<std::size_t>(outcome)];
}

PointResult run_point(const Capture& capture, RunOptions options) {
  Digest digest;
  options.output = [&](std::span<const std::byte> bytes) { digest.add(bytes); };
  const Report report = run_capture(capture, options);

  PointResult result{.outcome = report.outcome() == Outcome::kHang    ? PointOutcome::kHang
                                : report.outcome() == Outcome::kFault ? PointOutcome::kFault
                                                                      : PointOutcome::kOk,
                     .error = report.program_is_wrong() ? cause_text(report) : "",
                     .verdict = report.verdict(),
                     .saturated = report.saturated};
  const StorageBits bits = storage_of(capture.machine);
  result.ram_bits = bits.ram;
  result.queue_bits = bits.queues;
  std::set<std::string_view> ids;
  for (const Finding& finding : report.hazards) {
    if (finding.hazard_class <= HazardClass::kErratum) ids.insert(entry_of(finding.hazard).id);
  }
  result.hazards = {ids.begin(), ids.end()};
  if (!report.margins.empty()) result.least_slack = report.margins.front().slack;
  if (report.outcome() == Outcome::kHang) return result;
  result.digest = digest.hex();
  if (report.profile) {
    result.cycles = report.cycles();
    result.cluster_busy = busy_share(report, NodeKind::kCluster);
    result.vector_busy = busy_share(report, NodeKind::kVectorCore);
    const Conflicts conflicts = report.conflicts();
    result.conflicts = conflicts.count;
    result.stall_cycles = conflicts.stalled;
    result.one_port_cycles = conflicts.would_stall;
  }
  return result;
}

std::string to_text(const PointResult& result) {
  Json json{{"outcome", to_string(result.outcome)},
            {"error", result.error},
            {"verdict", result.verdict},
            {"saturated", result.saturated},
            {"hazards", result.hazards},
            {"digest", result.digest}};
  for (const auto& [name, count] : kPointCounts) store(json, name, result.*count);
  store(json, "cluster_busy", result.cluster_busy);
  store(json, "vector_busy", result.vector_busy);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<PointResult> point_from_text(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    const auto* outcome = std::ranges::find(kOutcomes, json.at("outcome").get<std::string>());
    if (outcome == kOutcomes.end()) return std::nullopt;
    PointResult result{.outcome = static_cast<PointOutcome>(outcome - kOutcomes.begin())};
    json.at("error").get_to(result.error);
    json.at("verdict").get_to(result.verdict);
    json.at("saturated").get_to(result.saturated);
    json.at("hazards").get_to(result.hazards);
    json.at("digest").get_to(result.digest);
    for (const auto& [name, count] : kPointCounts) fetch(json, name, result.*count);
    fetch(json, "cluster_busy", result.cluster_busy);
    fetch(json, "vector_busy", result.vector_busy);
    return result;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string shared_key(const Capture& capture, const RunOptions& options, std::string_view build) {
  Digest digest;
  digest.add(fmt::format("{} {} {} {} {};", build, static_cast<int>(options.timing),
                         static_cast<int>(options.numerics), options.step_limit,
                         options.hazards.check));
  for (const Hazard id : options.hazards.allowed) {
    digest.add(fmt::format("allow {};", entry_of(id).id));
  }
  for (const Hazard id : options.hazards.fatal) {
    digest.add(fmt::format("fatal {};", entry_of(id).id));
  }
  for (const std::string& id : capture.allowed) digest.add(fmt::format("allow {};", id));
  digest.add(digest_of_ops(capture));
  return digest.hex();
}

std::string point_key(std::string_view shared, const Machine& machine) {
  Digest digest;
  digest.add(shared);
  digest.add(to_json(machine).dump());
  return digest.hex();
}

}  // namespace ktsim
