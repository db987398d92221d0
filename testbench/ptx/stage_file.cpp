// Reads the JSON that names the stages.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "testbench/io/format.h"
#include "testbench/io/input_file.h"
#include "testbench/io/text.h"
#include "testbench/ptx/stages.h"

namespace ktsim::ptx {
namespace {

constexpr std::string_view kFormat = "ktsim-stages";
constexpr std::uint64_t kStagesVersion = 1;
constexpr std::uint64_t kMaxFileSize = 16 << 20;

/// A misspelt key would otherwise change what is compared.
void require_keys(const JsonValue& object, std::string_view what,
                  const std::vector<std::string>& keys) {
  object.require(JsonValue::Kind::kObject, what);
  for (const JsonValue& member : object.children) {
    if (std::ranges::none_of(keys, [&](const auto& key) { return same_name(key, member.key); }))
      throw InputError(fmt::format("unknown key {}; the nearest is '{}'", excerpt(member.key),
                                   nearest_name(member.key, keys)));
  }
}

std::optional<std::uint64_t> number(const JsonValue& object, std::string_view key,
                                    std::uint64_t most) {
  const JsonValue* value = object.find(key);
  return value != nullptr ? std::optional(value->as_unsigned(fmt::format("'{}'", key), most))
                          : std::nullopt;
}

void refuse_together(const JsonValue& object, std::string_view key,
                     std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (object.find(key) != nullptr && object.find(other) != nullptr)
      throw InputError(fmt::format("'{}' does not go with '{}'", other, key));
  }
}

Stage::Pick read_pick(const JsonValue& json) {
  require_keys(json, "an item of 'registers'", {"line", "names", "lines", "opcode", "operand"});
  refuse_together(json, "line", {"lines"});
  refuse_together(json, "names", {"operand"});
  Stage::Pick pick;
  if (const auto line = number(json, "line", INT32_MAX)) {
    pick.first_line = pick.last_line = static_cast<int>(*line);
  } else {
    const auto& lines = json.at("lines").as_array("'lines'");
    if (lines.size() != 2) throw InputError("'lines' must be [first, last]");
    pick.first_line = static_cast<int>(lines[0].as_unsigned("a line", INT32_MAX));
    pick.last_line = static_cast<int>(lines[1].as_unsigned("a line", INT32_MAX));
  }
  if (const JsonValue* names = json.find("names")) {
    for (const JsonValue& name : names->as_array("'names'"))
      pick.names.push_back(name.as_string("a name"));
  }
  if (const JsonValue* opcode = json.find("opcode")) pick.opcode = opcode->as_string("'opcode'");
  if (pick.names.empty() == pick.opcode.empty())
    throw InputError("give either 'names' or 'opcode'");
  pick.operand = number(json, "operand", INT32_MAX).value_or(0);
  return pick;
}

Stage read_stage(const JsonValue& json) {
  require_keys(json, "a stage",
               {"name", "type", "registers", "threads", "allocation", "offset", "bytes"});
  refuse_together(json, "registers", {"offset", "bytes"});
  refuse_together(json, "allocation", {"threads"});
  const std::string& name = json.at("name").as_string("'name'");
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    throw InputError("a name is that of a file, so it has only letters, digits, - and _");
  const auto type = type_named(json.at("type").as_string("'type'"));
  if (!type || type->bits < 8 || type->count != 1)
    throw InputError("'type' must be one element of 8 to 64 bits, such as f16");
  Stage stage{name, *type};
  stage.threads = number(json, "threads", kMaxBlockThreads).value_or(kMaxBlockThreads);
  if (const JsonValue* registers = json.find("registers")) {
    for (const JsonValue& pick : registers->as_array("'registers'"))
      stage.registers.push_back(read_pick(pick));
  }
  if (const auto allocation = number(json, "allocation", INT32_MAX)) {
    stage.region = {static_cast<int>(*allocation),
                    number(json, "offset", kMaxFileBytes).value_or(0),
                    number(json, "bytes", kMaxFileBytes)};
    if (stage.region->bytes == 0U) throw InputError("'bytes' is 0, so nothing would be compared");
  }
  if (stage.registers.empty() != stage.region.has_value())
    throw InputError("give either 'registers' or 'allocation'");
  return stage;
}

}  // namespace

std::vector<Stage> load_stages(const std::filesystem::path& path) {
  const TextView file = view_text(path, kMaxFileSize);
  return within(path.string(), [&] {
    const JsonValue root = parse_json(file.text);
    root.require(JsonValue::Kind::kObject, "the file");
    check_format(root, kFormat, kStagesVersion);
    std::vector<Stage> stages;
    std::set<std::string> names;
    for (const JsonValue& json : root.at("stages").as_array("'stages'")) {
      stages.push_back(within("stage", stages.size(), [&] { return read_stage(json); }));
      if (!names.insert(stages.back().name).second)
        throw InputError("two stages are named " + stages.back().name);
    }
    if (stages.empty()) throw InputError("it has no stages");
    return stages;
  });
}

}  // namespace ktsim::ptx
