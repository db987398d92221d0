// The table of shipped meshes.
#include "testbench/input/presets.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::string_view kPumpedSuffix = "_pump";

struct ShippedMesh {
  std::string_view name;
  std::string_view rows;
  /// Each has a pumped twin, which alone has crossings.
  std::array<std::string_view, 2> tops;
};

constexpr auto kMeshes = std::to_array<ShippedMesh>({
    {"min", "xxx vec xxx/mag mat nul/xxx nul xxx", {"ktpu_min_1m", "ktpu_min_1m_l2"}},
    {"2x2", "xxx vec vec xxx/mag mat mat vec/mag mat mat vec/xxx nul nul xxx", {"ktpu_ship_2x2"}},
    {"3x2",
     "xxx vec vec xxx/mag mat mat nul/mag mat mat nul/mag mat mat nul/xxx vec vec xxx",
     {"ktpu_ship_3x2", "ktpu_ship_3x2_il"}},
    {"1x1_2c2v", "xxx vec xxx/mag mat mat/xxx vec xxx", {"ktpu_ship_1x1_2c2v_1m"}},
    {"1x2_4c0v", "xxx nul xxx/mag mat mat/mag mat mat/xxx nul xxx", {"ktpu_ship_1x2_4c0v_1m"}},
    {"2x1_6c0v",
     "xxx mat mat xxx/mag mat mat mag/xxx mat mat xxx",
     {"ktpu_ship_2x1_6c0v_1m", "ktpu_ship_2x1_6c0v_il"}},
    {"2x2_1port", "xxx vec vec xxx/mag mat nul nul/nul mat nul nul/xxx vec vec xxx", {}},
    {"2x2_2c4v", "xxx vec vec xxx/mag mat nul nul/mag mat nul nul/xxx vec vec xxx", {}},
    {"2x2_4c4v",
     "xxx vec vec xxx/mag mat mat nul/mag mat mat nul/xxx vec vec xxx",
     {"ktpu_ship_2x2_il"}},
    {"2x2_6c0v",
     "xxx mat nul xxx/mag mat mat nul/mag mat mat nul/xxx mat nul xxx",
     {"ktpu_ship_2x2_6c0v_il"}},
    {"2x2_6c2v",
     "xxx mat vec xxx/mag mat mat nul/mag mat mat nul/xxx mat vec xxx",
     {"ktpu_ship_2x2_6c2v_1m", "ktpu_ship_2x2_6c2v_il"}},
    {"2x2_6c4v",
     "xxx vec vec xxx/mag mat mat mat/mag mat mat mat/xxx vec vec xxx",
     {"ktpu_ship_2x2_6c4v_il"}},
    {"2x2_7c2v",
     "xxx mat vec xxx/mag mat mat mat/mag mat mat nul/xxx mat vec xxx",
     {"ktpu_ship_2x2_7c2v_1m"}},
    {"2x2_8c2v",
     "xxx mat mat xxx/mag mat mat vec/mag mat mat vec/xxx mat mat xxx",
     {"ktpu_ship_2x2_8c2v_1m"}},
    {"2x3",
     "xxx vec vec xxx/mag mat mat vec/mag mat mat nul/mag mat mat nul/xxx nul nul xxx",
     {"ktpu_ship_2x3"}},
    {"2x4",
     "xxx vec vec xxx/mag mat mat vec/mag mat mat vec/mag mat mat vec/mag mat mat vec/xxx vec vec "
     "xxx",
     {}},
    {"3x2_6c3v",
     "xxx nul nul xxx/mag mat mat vec/mag mat mat vec/mag mat mat vec/xxx nul nul xxx",
     {"ktpu_ship_3x2_6c3v_il"}},
    {"4x2",
     "xxx vec vec vec vec xxx/mag mat nul mat nul vec/mag mat nul mat nul vec/xxx vec vec vec vec "
     "xxx",
     {}},
    {"4x2_4c4v",
     "xxx nul nul xxx/mag mat vec nul/mag mat vec nul/mag mat vec nul/mag mat vec nul/xxx nul nul "
     "xxx",
     {}},
    {"4x4",
     "xxx vec vec vec vec xxx/mag mat nul mat nul vec/mag mat nul mat nul vec/mag mat nul mat nul "
     "vec/mag mat nul mat nul vec/xxx vec vec vec vec xxx",
     {}},
    {"4x5",
     "xxx vec vec nul vec vec xxx/mag mat nul vec mat nul vec/mag mat nul vec mat nul vec/mag mat "
     "nul vec mat nul vec/mag mat nul vec mat nul vec/xxx vec vec nul vec vec xxx",
     {}},
});

struct ShippedCard {
  std::string_view name;
  std::string_view mesh;
  std::string_view second_mesh;
};

constexpr auto kCards = std::to_array<ShippedCard>(
    {{"v6.5", "1x1_2c2v", {}}, {"v6.7", "2x2_6c2v", {}}, {"v7", "2x2_8c2v", "2x2_6c2v"}});

/// A card rests at its `low` profile, and its memory controller never changes.
constexpr double kRestingMhz = 100;
constexpr double kCardDramMhz = 300;
/// An asynchronous FIFO and an output register.
constexpr int kCardLinkCycles = 4;

std::string pumped_twin(std::string_view top) { return std::string(top).append(kPumpedSuffix); }

MeshMap map_named(std::string_view name) {
  return map_from_rows(std::ranges::find(kMeshes, name, &ShippedMesh::name)->rows);
}

}  // namespace

MeshMap map_from_rows(std::string_view rows) {
  std::string text(rows);
  std::ranges::replace(text, '/', '\n');
  return MeshMap::parse(text);
}

std::optional<Preset> find_preset(std::string_view name) {
  for (const ShippedMesh& mesh : kMeshes) {
    if (same_name(name, mesh.name)) return Preset{map_from_rows(mesh.rows)};
    for (const std::string_view top : mesh.tops) {
      if (top.empty()) continue;
      const bool pumped = same_name(name, pumped_twin(top));
      if (!pumped && !same_name(name, top)) continue;
      const bool unit_l2 = top.starts_with("ktpu_ship") && top.ends_with("_1m");
      return Preset{map_from_rows(mesh.rows), Preset::Scope::kTop, pumped,
                    unit_l2 || top.ends_with("_l2"), unit_l2};
    }
  }
  for (const ShippedCard& card : kCards) {
    if (!same_name(name, card.name)) continue;
    Preset preset{map_named(card.mesh), Preset::Scope::kCard, true, true, true};
    if (!card.second_mesh.empty()) preset.second_map = map_named(card.second_mesh);
    return preset;
  }
  return std::nullopt;
}

void apply_preset(Machine& machine, const Preset& preset) {
  machine.map = preset.map;
  machine.mesh_maps = {std::nullopt, preset.second_map, std::nullopt, std::nullopt};
  if (preset.scope == Preset::Scope::kMesh) return;
  machine.pumped = machine.unit_crossings = machine.agent_crossings = preset.pumped;
  machine.agent_l2 = preset.agent_l2;
  machine.unit_l2 = preset.unit_l2;
  if (preset.scope == Preset::Scope::kTop) return;
  machine.meshes = kMostMeshes;
  machine.mesh_order = {0, 1, 2, 3};
  machine.interlink_latency = kCardLinkCycles;
  machine.clock_mhz = kRestingMhz;
  machine.cluster_clock_mhz = machine.vector_clock_mhz = machine.agent_clock_mhz = 0;
  machine.dram_clock_mhz = kCardDramMhz;
}

std::string_view card_name(const Machine& machine) {
  if (machine.meshes != kMostMeshes || !machine.pumped || !machine.unit_crossings ||
      !machine.agent_crossings || !machine.unit_l2 || !machine.agent_l2) {
    return {};
  }
  for (const ShippedCard& card : kCards) {
    bool fits = true;
    for (int mesh = 0; mesh < kMostMeshes; ++mesh)
      fits = fits &&
             machine.map_of(mesh) ==
                 map_named(mesh == 1 && !card.second_mesh.empty() ? card.second_mesh : card.mesh);
    if (fits) return card.name;
  }
  return {};
}

std::string_view preset_name(const MeshMap& map) {
  const auto* found = std::ranges::find_if(
      kMeshes, [&](const ShippedMesh& mesh) { return map_from_rows(mesh.rows) == map; });
  return found == kMeshes.end() ? "" : found->name;
}

std::vector<std::string> machine_presets() {
  std::vector<std::string> names;
  std::vector<std::string> tops;
  for (const ShippedMesh& mesh : kMeshes) {
    names.emplace_back(mesh.name);
    for (const std::string_view top : mesh.tops) {
      if (!top.empty()) tops.insert(tops.end(), {std::string(top), pumped_twin(top)});
    }
  }
  for (const ShippedCard& card : kCards) names.emplace_back(card.name);
  names.insert(names.end(), tops.begin(), tops.end());
  return names;
}

}  // namespace ktsim
