// Builds the tree of scopes, and lays it out for GTKWave.
#include "testbench/trace/waves/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "testbench/trace/waves/wave_format.h"

namespace ktsim {
namespace {

WaveScope& descend(WaveScope& scope, std::string_view path) {
  if (path.empty()) return scope;
  const std::string name(path.substr(0, path.find('.')));
  auto child = std::ranges::lower_bound(scope.children, name, {}, &WaveScope::name);
  if (child == scope.children.end() || child->name != name)
    child = scope.children.insert(child, {name});
  return descend(*child, path.substr(std::min(name.size() + 1, path.size())));
}

/// GTKWave's flags for how a signal is shown.
std::string_view style_of(const SignalSpec& spec, std::string_view name) {
  if (spec.bits == SignalSpec::kText) return "20";
  if (spec.bits == 1) return "28";
  const bool is_bits =
      spec.bits > 32 || name.ends_with("_data") || name[0] == 'S' || name[0] == 'P';
  return is_bits ? "22" : "24";  // Hexadecimal, decimal.
}

void append_members(std::string& text, const WaveScope& scope, const std::string& path,
                    const std::vector<SignalSpec>& specs) {
  for (const auto& [signal, name] : scope.members) {
    text += fmt::format("@{}\n{}.{}{}\n", style_of(specs[signal], name), path, name,
                        range_of(specs[signal]));
  }
}

void append_group(std::string& text, const WaveScope& scope, const std::string& parent,
                  const std::vector<SignalSpec>& specs, bool open) {
  const std::string path = fmt::format("{}.{}", parent, scope.name);
  text += fmt::format("@{}\n-{}\n", open ? "800200" : "c00200", scope.name);
  append_members(text, scope, path, specs);
  for (const WaveScope& child : scope.children)
    append_group(text, child, path, specs, open && child.name != "registers");
  text += fmt::format("@{}\n-{}\n", open ? "1000200" : "1401200", scope.name);
}

}  // namespace

WaveScope hierarchy_of(const std::vector<SignalSpec>& specs) {
  WaveScope top{"ktsim"};
  for (std::size_t signal = 0; signal < specs.size(); ++signal) {
    const int mesh = specs[signal].mesh;
    const std::string accelerator = mesh == 0 ? "accelerator" : fmt::format("accelerator{}", mesh);
    for (const auto& [scope, name] : specs[signal].names) {
      (scope.empty() ? top : descend(descend(top, accelerator), scope))
          .members.push_back({signal, name});
    }
  }
  return top;
}

std::string gtkwave_save_text(const std::vector<SignalSpec>& specs, const std::string& dump_file,
                              std::uint64_t start, std::uint64_t span) {
  // The zoom is a power of two, at which 200 pixels show that many time units.
  constexpr double kFramesShown = 5;
  const double zoom = -std::log2(std::max(static_cast<double>(span) / kFramesShown, 1.0));
  std::string text;
  // From the two names GTKWave finds the dump beside the save file, wherever both have moved.
  if (dump_file.find_first_of("\"\n\r") == std::string::npos)
    text = fmt::format("[dumpfile] \"{0}\"\n[savefile] \"{0}.gtkw\"\n", dump_file);
  text +=
      fmt::format("[timestart] {}\n[size] 1500 900\n[sst_expanded] 0\n*{:.3f} -1\n", start, zoom);
  const WaveScope top = hierarchy_of(specs);
  append_members(text, top, top.name, specs);
  for (const WaveScope& accelerator : top.children) {
    // The first module starts open, so that the window is neither empty nor endless.
    for (bool first = true; const WaveScope& module : accelerator.children) {
      append_group(text, module, fmt::format("{}.{}", top.name, accelerator.name), specs,
                   std::exchange(first, false));
    }
  }
  return text;
}

}  // namespace ktsim
