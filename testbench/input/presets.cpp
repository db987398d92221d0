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
  /// Each has a pumped twin. They differ from each other only in what is not modelled.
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

std::string pumped_twin(std::string_view top) { return std::string(top).append(kPumpedSuffix); }

}  // namespace

MeshMap map_from_rows(std::string_view rows) {
  std::string text(rows);
  std::ranges::replace(text, '/', '\n');
  return MeshMap::parse(text);
}

std::optional<Preset> find_preset(std::string_view name) {
  for (const ShippedMesh& mesh : kMeshes) {
    if (same_name(name, mesh.name)) return Preset{map_from_rows(mesh.rows), std::nullopt};
    for (const std::string_view top : mesh.tops) {
      if (top.empty()) continue;
      const bool pumped = same_name(name, pumped_twin(top));
      if (pumped || same_name(name, top)) return Preset{map_from_rows(mesh.rows), pumped};
    }
  }
  return std::nullopt;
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
  names.insert(names.end(), tops.begin(), tops.end());
  return names;
}

}  // namespace ktsim
