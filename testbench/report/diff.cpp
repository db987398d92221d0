// Reads two reports, and pairs their regions and causes by name.
#include "testbench/report/diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "testbench/io/format.h"
#include "testbench/io/text.h"
#include "testbench/report/report.h"

namespace ktsim {
namespace {

using Part = SavedRun::Part;

Cycles read_cycles(const JsonValue& value) {
  return static_cast<Cycles>(value.as_unsigned(excerpt(value.key), std::uint64_t{1} << 56));
}

std::vector<Part> read_regions(const JsonValue& holder) {
  std::vector<Part> parts;
  const JsonValue* regions = holder.find("regions");
  if (regions == nullptr) return parts;
  for (const JsonValue& region : regions->as_array("'regions'")) {
    parts.push_back(within("region", parts.size(), [&] {
      return Part{region.at("name").as_string("'name'"), read_cycles(region.at("cycles")),
                  read_regions(region)};
    }));
  }
  return parts;
}

/// As `--set` takes it.
std::string setting_text(const JsonValue& value) {
  std::string text = value.text;
  for (const JsonValue& child : value.children)
    text += (text.empty() ? "" : " / ") + setting_text(child);
  return text;
}

std::vector<std::string> change_cells(Cycles before, Cycles after, std::string name) {
  const char* sign = after > before ? "+" : after < before ? "-" : "";
  const Cycles change = std::abs(after - before);
  return {with_commas(before), with_commas(after), sign + with_commas(change),
          before == 0 ? "new" : sign + percent(change, before), std::move(name)};
}

void add_changes(std::vector<std::vector<std::string>>& cells, const std::vector<Part>& before,
                 const std::vector<Part>& after, std::size_t rows, const std::string& indent) {
  std::map<std::string, std::pair<Part, Part>> by_name;
  for (const Part& part : before) by_name[part.name].first = part;
  for (const Part& part : after) by_name[part.name].second = part;
  std::vector<std::pair<std::string, std::pair<Part, Part>>> pairs(by_name.begin(), by_name.end());
  std::erase_if(
      pairs, [](auto& each) { return each.second.first.cycles + each.second.second.cycles == 0; });
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& each) {
    return std::abs(each.second.second.cycles - each.second.first.cycles);
  });
  const std::size_t shown = pairs.size() > rows + 1 ? rows : pairs.size();
  std::pair<Cycles, Cycles> rest;
  for (std::size_t index = 0; const auto& [name, both] : pairs) {
    if (index++ >= shown) {
      rest = {rest.first + both.first.cycles, rest.second + both.second.cycles};
      continue;
    }
    cells.push_back(change_cells(both.first.cycles, both.second.cycles, indent + name));
    add_changes(cells, both.first.parts, both.second.parts, rows, indent + "  ");
  }
  if (shown != pairs.size()) {
    cells.push_back(change_cells(rest.first, rest.second,
                                 fmt::format("{}({} more)", indent, pairs.size() - shown)));
  }
}

}  // namespace

SavedRun::SavedRun(std::string name, std::string_view json) : source(std::move(name)) {
  within(source, [&] {
    // These grow with the run.
    const JsonValue root = parse_json(json, {.skipped = {"rounds", "hazards", "margins",
                                                         "saturations", "other_meshes", "lines"}});
    root.require(JsonValue::Kind::kObject, "a report");
    check_format(root, "ktsim-report", kReportVersion);
    if (root.at("cycles").kind == JsonValue::Kind::kNull)
      throw InputError("it has no cycles: its run was refused, or was in the fast mode");
    cycles = read_cycles(root.at("cycles"));
    const JsonValue* judged = root.find("verdict");
    verdict = (judged != nullptr ? *judged : root.at("outcome")).as_string("'verdict'");
    regions = read_regions(root);
    if (const JsonValue* path = root.find("critical_path")) {
      for (const JsonValue& cause : path->children)
        causes.push_back({cause.key, read_cycles(cause)});
    }
    if (const JsonValue* lone = root.find("lone_cycles")) lone_cycles = read_cycles(*lone);
    const JsonValue* keys = root.find("machine");
    if (keys == nullptr) return;
    for (const JsonValue& key : keys->children) {
      if (key.kind != JsonValue::Kind::kObject) machine[key.key] = setting_text(key);
      for (const JsonValue& inner : key.children) {
        if (!inner.key.empty()) machine[key.key + "." + inner.key] = setting_text(inner);
      }
    }
  });
}

std::string diff_text(const SavedRun& before, const SavedRun& after, std::size_t rows) {
  std::string text;
  for (const SavedRun* run : {&before, &after}) {
    text += fmt::format("{}: {}: {}, {}\n", run == &before ? "A" : "B", run->source, run->verdict,
                        many(run->cycles, "cycle"));
  }
  const auto [least, most] = std::minmax(before.cycles, after.cycles);
  if (least == most) {
    text += "B takes as long as A.\n";
  } else if (least != 0) {
    text += fmt::format("B is {:.2f} times as {} as A.\n",
                        static_cast<double>(most) / static_cast<double>(least),
                        after.cycles < before.cycles ? "quick" : "slow");
  }
  for (const auto& [key, value] : before.machine) {
    const auto other = after.machine.find(key);
    if (other != after.machine.end() && other->second != value)
      text += fmt::format("The machine's {} goes from {} to {}.\n", key, value, other->second);
  }
  for (const SavedRun* run : {&before, &after}) {
    if (run->causes.empty())
      return text + run->source + " has no regions or causes. Run its capture again for those.\n";
  }
  const auto table = [&](const char* noun, const std::vector<Part> SavedRun::*parts,
                         std::size_t most_rows) {
    std::vector<std::vector<std::string>> cells{{"A", "B", "change", "by", noun}};
    add_changes(cells, before.*parts, after.*parts, most_rows, "");
    return fmt::format("\nBy {}\n{}", noun, table_text(cells));
  };
  text +=
      table("region", &SavedRun::regions, rows) + table("cause", &SavedRun::causes, kCauses.size());
  if (before.lone_cycles.value_or(0) == after.lone_cycles.value_or(0)) return text;
  return text + fmt::format("\nRounds that kick a single unit go from {} to {}.\n",
                            with_commas(before.lone_cycles.value_or(0)),
                            many(after.lone_cycles.value_or(0), "cycle"));
}

}  // namespace ktsim
