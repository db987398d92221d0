// The meshes that KohakuTPU ships, by a short name and by the names of their tops.
#pragma once

#include <optional>
#include <string_view>

#include "isa/machine/mesh_map.h"

namespace ktsim {

/// The mesh of a default `Machine`.
inline constexpr std::string_view kDefaultPreset = "3x2";

struct Preset {
  MeshMap map;
  std::optional<bool> pumped;  ///< A top decides it; a short name is a mesh alone.
};

std::optional<Preset> find_preset(std::string_view name);

/// The short name of the first preset with that map, or nothing.
std::string_view preset_name(const MeshMap& map);

/// Parses a map whose rows are split by `/`.
MeshMap map_from_rows(std::string_view rows);

}  // namespace ktsim
