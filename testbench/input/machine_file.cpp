// Tells a preset, a map, a board and a machine file apart, and reads it.
#include "testbench/input/machine_file.h"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "isa/base/error.h"
#include "testbench/input/board.h"
#include "testbench/input/machine_keys.h"
#include "testbench/input/presets.h"
#include "testbench/io/input_file.h"
#include "testbench/io/json.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::uint64_t kMaxMachineFileBytes = std::uint64_t{1} << 20;

/// Goes by the contents, since a pipe has no extension. Returns the notes.
std::vector<std::string> apply_file(Machine& machine, std::string_view text) {
  const std::string_view start = trim(text);
  if (start.empty()) throw InputError("the file is empty");
  // A slash opens a comment in some editors' JSON, and nothing in a map.
  if (start.find_first_of("{[/") != 0) {
    machine.map = MeshMap::parse(text);
    return {};
  }
  const JsonValue json = parse_json(text);
  if (is_board(json)) return apply_board(machine, json);
  if (json.find("ops") != nullptr) {
    throw InputError("this is a whole capture; a machine file is its 'machine' object alone");
  }
  set_keys(machine, json);
  return {};
}

}  // namespace

Machine load_machine(const std::string& preset_or_path, Machine base,
                     std::vector<std::string>& notes) {
  if (const std::optional<Preset> preset = find_preset(preset_or_path)) {
    apply_preset(base, *preset);
    return base;
  }
  const std::filesystem::path path = preset_or_path;
  std::error_code error;
  if (!path.has_parent_path() && !path.has_extension() && !std::filesystem::exists(path, error)) {
    throw InputError(fmt::format("{} is neither a file nor a preset; the nearest preset is '{}'",
                                 excerpt(preset_or_path),
                                 nearest_name(preset_or_path, machine_presets())));
  }
  const TextView file = view_text(path, kMaxMachineFileBytes);
  for (const auto& note : within(preset_or_path, [&] { return apply_file(base, file.text); })) {
    notes.push_back(fmt::format("{}: {}", preset_or_path, note));
  }
  return base;
}

Machine load_machine(const std::string& preset_or_path, Machine base) {
  std::vector<std::string> notes;
  return load_machine(preset_or_path, std::move(base), notes);
}

}  // namespace ktsim
