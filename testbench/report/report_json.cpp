// The report as JSON.
#include <functional>
#include <nlohmann/json.hpp>

#include "testbench/input/machine_file.h"
#include "testbench/report/breakdown.h"
#include "testbench/report/report.h"

namespace ktsim {
namespace {

using Json = nlohmann::ordered_json;

/// An ordered object copies all that it holds whenever it grows.
Json with_room(Json object, std::size_t keys) {
  object.get_ref<Json::object_t&>().reserve(keys);
  return object;
}

Json node_json(NodeId node) { return Json::array({node.x, node.y}); }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json list(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json fault_json(const FaultReport& fault) {
  return {{"node", node_json(fault.node)}, {"code", fault.code}, {"message", fault.message}};
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

void add_names(Json& json, const Report& report, std::size_t op) {
  const Names& names = report.names_of(op);
  json["kernel"] = text_or_null(kernel_of(report, op));
  json["caller"] = text_or_null(names.caller);
  json["region"] = names.region;
}

Json path_json(const Path& path, bool with_zeros) {
  Json json = Json::object();
  for (const CauseWords& each : kCauses) {
    if (with_zeros || path[each.cause] != 0) json[std::string(each.key)] = path[each.cause];
  }
  return json;
}

void add_cost(Json& json, const Cost& cost, const Peaks& peaks) {
  json["critical_path"] = path_json(cost.path, false);
  json["units"] = cost.mean_units();
  json["share_of_peak"] = Roofline(cost, peaks).share_of_peak;
  json["macs"] = cost.macs;
  json["lane_ops"] = cost.lane_ops;
  json["bytes_read"] = cost.bytes_read;
  json["bytes_written"] = cost.bytes_written;
}

Json host_json(const Report& report, const Cost& cost) {
  return {{"staged_flits", cost.staged_flits},
          {"staging_cycles", staging_cycles(report, cost)},
          {"bytes_sent", cost.bytes_sent},
          {"bytes_fetched", cost.bytes_fetched}};
}

Json rows_json(const Report& report, const std::vector<CostRow>& rows, const Peaks& peaks) {
  return list(rows, [&](const CostRow& row) {
    const Cost& cost = row.cost;
    const Roofline point(cost, peaks);
    Json json{{"name", row.name},
              {"cycles", cost.cycles()},
              {"rounds", cost.rounds},
              {"lone_cycles", cost.lone_cycles}};
    add_cost(json, cost, peaks);
    json["ops_per_byte"] = point.ops_per_byte;
    json["ops_per_cycle"] = point.ops_per_cycle;
    json["host"] = host_json(report, cost);
    if (!row.parts.empty()) json["regions"] = rows_json(report, row.parts, peaks);
    return json;
  });
}

Json advice_json(const Advice& advice) {
  Json json{{"id", advice.id},
            {"cycles_saved", advice.cycles_saved},
            {"estimate", advice.set.empty()},
            {"message", advice_text(advice)},
            {"places", list(advice.places, [](const Advice::Place& place) {
               return Json{{"kernel", text_or_null(place.kernel)},
                           {"caller", text_or_null(place.caller)},
                           {"cycles_saved", place.cycles_saved},
                           {"change", place.change}};
             })}};
  for (const auto& [key, value] : advice.set) json["set"][key] = Json::parse(value);
  return json;
}

/// What only a timed run has, for all its meshes together.
void add_breakdown(Json& json, const Report& report) {
  const Cost cost = report.cost();
  const Peaks peaks = card_peaks(report);
  const Breakdown breakdown(report);
  for (std::size_t index = 0; index < report.rounds.size(); ++index)
    add_cost(json["rounds"][index], report.rounds[index].cost, peaks);
  json["critical_path"] = path_json(cost.path, true);
  json["lone_cycles"] = cost.lone_cycles;
  const Conflicts conflicts = report.conflicts();
  json["conflicts"] = conflicts.count;
  json["stall_cycles"] = conflicts.stalled;
  json["one_port_cycles"] = conflicts.would_stall;
  json["host"] = host_json(report, cost);
  json["peaks"] = {{"macs", peaks.macs}, {"lane_ops", peaks.lane_ops}, {"bytes", peaks.bytes}};
  json["regions"] = rows_json(report, breakdown.regions, peaks);
  json["kernels"] = rows_json(report, breakdown.kernels, peaks);
  json["lines"] = rows_json(report, breakdown.lines, peaks);
  json["advice"] = list(report.advice, advice_json);
}

Json round_json(const Report& report, const RoundReport& round) {
  Json json = with_room(Json::object(), round.cycles ? 16 : 8);
  json["op"] = round.op;
  json["cycles"] = or_null(round.cycles);
  json["settle_cycles"] = round.cycles ? Json(round.settle_cycles) : Json();
  json["clock_mhz"] = round.clock_mhz;
  json["faults"] = list(round.faults, fault_json);
  add_names(json, report, round.op);
  return json;
}

Json hang_json(const HangReport& hang) {
  return {{"round", hang.round},
          {"host", hang.host},
          {"waits", list(hang.waits, [](const auto& wait) {
             return Json{{"node", node_json(wait.node)}, {"message", wait.message}};
           })}};
}

Json suspect_json(const Suspect& suspect) {
  const auto text = [](const std::string& value) { return value.empty() ? Json() : Json(value); };
  return {{"instruction", suspect.instruction},
          {"pc", or_null(suspect.pc)},
          {"line", text(suspect.line)},
          {"pass", suspect.pass == 0 ? Json() : Json(suspect.pass)},
          {"element", text(suspect.element)},
          {"bits", or_null(suspect.bits)},
          {"value", suspect.bits ? Json(suspect.value) : Json()}};
}

Json lockstep_json(const LockstepTally& tally) {
  const Mismatch found = tally.mismatch.value_or(Mismatch{});
  return {{"flits", tally.flits},
          {"writes", tally.writes},
          {"cycle", is_known(found.cycle) ? Json(found.cycle.count) : Json()},
          {"guilty", found.guilty ? suspect_json(*found.guilty) : Json()},
          {"makers", list(found.makers, suspect_json)}};
}

Json foreign_json(const ForeignReport& unit) {
  return {{"node", node_json(unit.node)},
          {"received", unit.received},
          {"sent", unit.sent},
          {"instructions", unit.instructions},
          {"completions", unit.completions},
          {"mismatch", or_null(unit.failure)},
          {"lockstep", unit.lockstep ? lockstep_json(*unit.lockstep) : Json()}};
}

Json firmware_json(const FirmwareReport& core) {
  return {{"instructions", core.instructions},
          {"cycles", or_null(core.cycles)},
          {"exit_code", or_null(core.exit_code)},
          {"pc", core.pc},
          {"symbol", core.symbol},
          {"problem", text_or_null(core.problem)}};
}

Json instance_json(const HazardInstance& instance, Json json) {
  json["round"] = instance.round;
  json["op"] = instance.op;
  json["flit"] = or_null(instance.flit);
  json["pc"] = or_null(instance.pc);
  json["cycle"] = or_null(instance.cycle);
  json["count"] = instance.count;
  json["line"] = or_null(instance.line);
  return json;
}

Json site_json(const HazardSite& site) {
  Json json = with_room(Json::object(), 24);
  json["id"] = entry_of(site.hazard).id;
  json["mesh"] = site.mesh;
  json["node"] = node_json(site.node);
  json["router"] = site.at_router();
  json = instance_json(site, std::move(json));
  json["message"] = site.message;
  return json;
}

Json results_json(const std::optional<AffectedResults>& results) {
  if (!results) return nullptr;
  return {{"elements", results->elements},
          {"first", results->first.value},
          {"last", results->last.value}};
}

Json finding_json(const Report& report, const Finding& finding) {
  Json json = site_json(finding);
  add_names(json, report, finding.op);
  json["tensors"] = tensors_of(report, finding);
  json["class"] = to_string(finding.hazard_class);
  json["certain"] = finding.certain;
  json["allowed"] = finding.allowed;
  json["fails"] = finding.fails;
  json["results"] = results_json(finding.results);
  json["changed"] = results_json(finding.changed);
  json["instances"] = list(finding.instances, [](const HazardInstance& instance) {
    return instance_json(instance, with_room(Json::object(), 8));
  });
  return json;
}

Json margin_json(const Margin& margin) {
  Json json = site_json(margin);
  json["slack"] = margin.slack;
  json["clock"] = to_string(margin.clock);
  json["guarded"] = margin.guarded;
  return json;
}

Json saturation_json(const Report& report, const SaturationReport& saturation) {
  static constexpr std::array kNames{"sub_tile", "l1_word", "register_chunk"};
  const Saturated& site = saturation.site;
  Json elements = Json::array();
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if ((site.elements >> lane & 1) != 0) elements.push_back(lane);
  }
  const std::size_t op = report.rounds[saturation.round].op;
  const TensorName* tensor = site.address ? report.tensor_at(*site.address, op) : nullptr;
  Json json{{"round", saturation.round},
            {"mesh", saturation.mesh},
            {"node", node_json(site.node)},
            {kNames[static_cast<std::size_t>(site.where)], site.index},
            {"address", site.address ? Json(site.address->value) : Json()},
            {"tensor", tensor != nullptr ? Json(tensor->name) : Json()},
            {"elements", elements}};
  add_names(json, report, op);
  return json;
}

Json unit_json(const UnitProfile& unit) {
  Json stalled = Json::object();
  for (const Use cause : kStalls) stalled[std::string(to_string(cause))] = unit[cause];
  return {{"node", node_json(unit.node)},      {"kind", to_string(unit.kind)},
          {"instructions", unit.instructions}, {"busy", unit[Use::kBusy]},
          {"idle", unit[Use::kIdle]},          {"stalled", stalled}};
}

const char* side_name(BankSide side) {
  static constexpr std::array kSides{"A", "B", "vector"};
  return kSides[static_cast<std::size_t>(side)];
}

Json bank_json(const BankProfile& bank) {
  return {{"node", node_json(bank.bank.node)},
          {"side", side_name(bank.bank.side)},
          {"bank", bank.bank.bank},
          {"reads", bank.reads},
          {"writes", bank.writes}};
}

Json ram_json(const RamProfile& ram) {
  return {{"node", node_json(ram.side.node)},
          {"side", side_name(ram.side.side)},
          {"ram", ram.ram},
          {"conflicts", ram.conflicts.count},
          {"stall_cycles", ram.conflicts.stalled},
          {"one_port_cycles", ram.conflicts.would_stall}};
}

Json profile_json(const Report& report, const Profile& profile, const Report& first) {
  const auto link_json = [&](const LinkProfile& link) {
    return Json{{"from", to_string(link.link.from)},
                {"to", to_string(link.link.to)},
                {"flits", link.flits},
                {"load", report.rate(link.flits)}};
  };
  return {{"bottleneck", bottleneck_text(first)},
          {"macs", profile.macs},
          {"share_of_peak_macs", report.share_of_peak_macs()},
          {"bytes_read", profile.bytes_read},
          {"share_of_read_bandwidth", report.share_of_bandwidth(profile.bytes_read)},
          {"bytes_written", profile.bytes_written},
          {"share_of_write_bandwidth", report.share_of_bandwidth(profile.bytes_written)},
          {"units", list(profile.units, unit_json)},
          {"links", list(profile.links, link_json)},
          {"banks", list(profile.banks, bank_json)},
          {"rams", list(profile.rams, ram_json)}};
}

/// The keys that every report has, with the values of one in which nothing ran.
Json skeleton(Verdict verdict, std::string_view outcome) {
  return {{"format", "ktsim-report"}, {"version", kReportVersion}, {"verdict", to_string(verdict)},
          {"outcome", outcome},       {"cycles", nullptr},         {"settle_cycles", nullptr},
          {"rounds", Json::array()},  {"hazards", Json::array()},  {"saturated", 0}};
}

/// A path need not be UTF-8.
std::string text(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json trap_json(const Report& report, const TrapReport& trap) {
  Json json{{"kind", trap.kind},
            {"round", trap.round},
            {"mesh", trap.mesh},
            {"node", node_json(trap.node)},
            {"instruction", trap.instruction},
            {"message", trap.message}};
  add_names(json, report, report.rounds.at(trap.round).op);
  return json;
}

Json kernel_error_json(const KernelError& call) {
  return {{"kernel", text_or_null(call.kernel)},
          {"caller", text_or_null(call.caller)},
          {"region", call.region},
          {"round", call.round},
          {"elements", call.elements},
          {"added", call.added},
          {"so_far", call.so_far},
          {"lost", call.lost}};
}

Json shadow_json(const ShadowReport& shadow) {
  Json jump;
  if (shadow.jump) {
    jump = kernel_error_json(shadow.kernels[shadow.jump->kernel]);
    jump["cause"] = shadow.jump->cause;
    jump["message"] = shadow.jump->message;
  }
  const auto region_json = [](const RegionError& each) {
    return Json{{"region", each.region}, {"added", each.added}, {"so_far", each.so_far}};
  };
  return {{"kernels", list(shadow.kernels, kernel_error_json)},
          {"regions", list(shadow.regions, region_json)},
          {"jump", jump}};
}

Json mesh_json(const Report& report, const Report& first) {
  const bool timed = report.timing == Timing::kTimed;
  Json json = with_room(skeleton(first.verdict(), to_string(report.outcome())), 48);
  if (timed) {
    json["cycles"] = report.cycles();
    json["settle_cycles"] = report.settle_cycles();
    json["reused_rounds"] = report.reused_rounds;
  }
  json["rounds"] = list(report.rounds, std::bind_front(round_json, std::cref(report)));
  json["hazards"] = list(report.hazards, std::bind_front(finding_json, std::cref(first)));
  json["saturated"] = report.saturated;
  json["margins"] = list(report.margins, margin_json);
  json["saturations"] =
      list(report.saturations, std::bind_front(saturation_json, std::cref(first)));
  json["clamped_inputs"] = list(report.clamped_inputs, [](const ClampedInput& input) {
    return Json{{"tensor", input.tensor}, {"elements", input.elements}};
  });
  json["hang"] = report.hang ? hang_json(*report.hang) : Json();
  json["seconds"] = timed ? Json(report.seconds()) : Json();
  json["profile"] = report.profile ? profile_json(report, *report.profile, first) : Json();
  if (report.profile && &report == &first) add_breakdown(json, report);
  if (!report.foreign.empty()) json["foreign"] = list(report.foreign, foreign_json);
  if (report.firmware) json["firmware"] = firmware_json(*report.firmware);
  if (report.trap) json["trap"] = trap_json(report, *report.trap);
  if (report.shadow) json["shadow"] = shadow_json(*report.shadow);
  if (report.saved_rounds) json["saved_rounds"] = *report.saved_rounds;
  json["mode"] = timed ? "timed" : "fast";
  json["numerics"] = report.numerics == Numerics::kRtl ? "rtl" : "reference";
  json["uncalibrated"] = uncalibrated_parts(report);
  json["machine"] = to_json(report.machine);
  for (const Report& mesh : report.other_meshes)
    json["other_meshes"].push_back(mesh_json(mesh, first));
  return json;
}

}  // namespace

std::string to_json_text(const Report& report) { return text(mesh_json(report, report)); }

std::string refusal_json_text(std::string_view message) {
  Json json = skeleton(Verdict::kUnchecked, "refused");
  json["message"] = message;
  return text(json);
}

}  // namespace ktsim
