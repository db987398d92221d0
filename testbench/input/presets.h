// The meshes that KohakuTPU ships, by a short name and by the names of their tops.
#pragma once

#include <optional>
#include <string_view>

#include "isa/machine/machine.h"

namespace ktsim {

/// The mesh of a default `Machine`.
inline constexpr std::string_view kDefaultPreset = "3x2";

struct Preset {
  MeshMap map;
  /// A short name is a mesh alone. A top also says which parts it has, and a card adds its meshes
  /// and clocks.
  enum class Scope : std::uint8_t { kMesh, kTop, kCard } scope = Scope::kMesh;
  bool pumped = false;
  bool agent_l2 = false;
  bool unit_l2 = false;
  std::optional<MeshMap> second_map{};
};

void apply_preset(Machine& machine, const Preset& preset);
/// The card whose meshes and parts a machine has, or nothing.
std::string_view card_name(const Machine& machine);

std::optional<Preset> find_preset(std::string_view name);

/// The short name of the first preset with that map, or nothing.
std::string_view preset_name(const MeshMap& map);

/// Parses a map whose rows are split by `/`.
MeshMap map_from_rows(std::string_view rows);

}  // namespace ktsim
