// The machine description as a user writes it: presets, files and single keys.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "isa/machine/machine.h"

namespace ktsim {

/// Takes a preset's name, or the path of a machine JSON file (a capture's `machine` object on its
/// own), a KohakuTPU map or a KohakuTPU board file. Keys that it does not give keep the values of
/// `base`. Throws `InputError`.
Machine load_machine(const std::string& preset_or_path, Machine base = {});

/// The same, and appends a line to `notes` for each thing that a board file lacks, or has and
/// cannot be used. A command should show them.
Machine load_machine(const std::string& preset_or_path, Machine base,
                     std::vector<std::string>& notes);

/// Sets one key from text. Errata are `errata.<hazard-id>`; `-` and `_` are alike in every key.
/// `map` takes a preset, a map file, or rows split by `/`. Throws `InputError`, which for an
/// unknown key names the nearest known one.
void set_key(Machine& machine, std::string_view key, std::string_view value);

/// Every key. Saved to a file, it loads back as an equal machine.
nlohmann::ordered_json to_json(const Machine& machine);

/// `key=value` for each key but the map in which it differs from `usual`.
std::vector<std::string> changed_keys(const Machine& machine, const Machine& usual = {});

/// A key's documentation.
struct MachineKey {
  std::string name;
  std::string default_value;
  std::string range;
  std::string meaning;
};

std::vector<MachineKey> machine_keys();

/// Every name that `load_machine` knows.
std::vector<std::string> machine_presets();

}  // namespace ktsim
