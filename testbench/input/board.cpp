// Draws a map from a board's lists of coordinates, or finds the card that it describes.
#include "testbench/input/board.h"

#include <fmt/format.h>

#include <cstddef>
#include <map>
#include <string_view>

#include "isa/base/error.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/presets.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

constexpr std::uint64_t kMaxRouters = 14;  // With both borders, the 16 values of a coordinate.
constexpr std::string_view kFree = "xxx";

using Grid = std::vector<std::vector<std::string_view>>;

void place(Grid& grid, const JsonValue& pair, std::string_view token) {
  const auto& xy = pair.as_array("a coordinate");
  if (xy.size() != 2) throw InputError("a coordinate must be [x, y]");
  const std::size_t x = xy[0].as_unsigned("x", grid.front().size() - 1);
  const std::size_t y = xy[1].as_unsigned("y", grid.size() - 1);
  if (grid[y][x] != kFree) throw InputError(fmt::format("({},{}) is listed twice", x, y));
  grid[y][x] = token;
}

MeshMap read_topology(const JsonValue& board) {
  const std::size_t columns = board.at("ncol").as_unsigned("'ncol'", kMaxRouters) + 2;
  const std::size_t rows = board.at("nrow").as_unsigned("'nrow'", kMaxRouters) + 2;
  Grid grid(rows, std::vector(columns, kFree));
  const auto place_all = [&](std::string_view key, std::string_view token) {
    const auto& pairs = board.at(key).as_array(excerpt(key));
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      within(key, i, [&] { place(grid, pairs[i], token); });
    }
  };
  place_all("clusters", "mat");
  place_all("ports", "mag");
  if (board.find("vectors") != nullptr) place_all("vectors", "vec");

  std::string text;
  for (const auto& row : grid) {
    for (const std::string_view token : row) text.append(token).push_back(' ');
    text += '\n';
  }
  return within("as a map", [&] { return MeshMap::parse(text); });
}

std::vector<std::string> apply_topology(Machine& machine, const JsonValue& board) {
  machine.map = read_topology(board);
  std::vector<std::string> notes{
      "only the topology is taken, since a board file's capacities are those of older bitstreams"};
  if (const JsonValue* split = board.find("accumulators"); split && !split->children.empty()) {
    notes.emplace_back("a cluster is now one node, so the accumulators' nodes are left empty");
  }
  return notes;
}

/// A `multimesh` board lists no units, so its design's name has to tell them.
std::string card_of(const JsonValue& board) {
  const JsonValue* named =
      board.find("design") != nullptr ? board.find("design") : board.find("name");
  const std::string design = named != nullptr ? named->as_string("its design") : "";
  static const std::map<std::string, std::string> kDesigns{
      {"multimesh_v65", "v6.5"}, {"multimesh_v67", "v6.7"}, {"multimesh_v7", "v7"}};
  if (design == "multimesh_v7t")
    throw InputError("multimesh_v7t tests the host's bus, and has no meshes; the card is v7");
  return kDesigns.contains(design) ? kDesigns.at(design) : "";
}

std::vector<std::string> apply_card(Machine& machine, const JsonValue& board) {
  const std::string card = card_of(board);
  const JsonValue& outputs = board.at("wizard_outputs");
  if (card.empty()) {
    const JsonValue& clock = within("wizard_outputs", [&]() -> const JsonValue& {
      return outputs.at("noc").at("nominal_mhz");
    });
    clock.require(JsonValue::Kind::kNumber, "'nominal_mhz'");
    set_key(machine, "clock_mhz", clock.text);
    // Only a pumped array has a doubled clock.
    machine.pumped = outputs.find("mat2x") != nullptr;
    return {
        fmt::format("ktsim does not know this board's design, so it sets only clock_mhz={} and "
                    "pumped={}; choose the mesh with the key 'map'",
                    machine.clock_mhz, machine.pumped)};
  }
  machine = load_machine(card, machine);
  const JsonValue* idle = board.find("idle_profile");
  if (idle == nullptr) return {};
  within("profiles", [&] {
    const JsonValue& profile = board.at("profiles").at(idle->as_string("'idle_profile'"));
    const auto rate = [&](std::string_view clock) {
      return static_cast<double>(profile.at(clock).as_unsigned(clock, 10000));
    };
    set_key(machine, "clock_mhz", profile.at("noc").text);
    const auto set = [&](std::string_view key, double mhz) {
      set_key(machine, key, fmt::to_string(mhz == machine.clock_mhz ? 0 : mhz));
    };
    set("cluster_clock_mhz", rate("mat2x") / 2);
    set("vector_clock_mhz", rate("vec"));
    set("agent_clock_mhz", rate("mag"));
  });
  return {};
}

}  // namespace

void refuse_later_board(const JsonValue& board) {
  if (board.find("units") == nullptr) return;
  throw InputError(
      "this board file lists 'units', so it is of a later revision of KohakuTPU, whose units read "
      "other operands and instructions. ktsim models revision 7703ee8, and the cards v6.5 to v7");
}

bool is_board(const JsonValue& json) {
  return json.find("units") != nullptr || json.find("ports") != nullptr ||
         json.find("wizard_outputs") != nullptr;
}

std::vector<std::string> apply_board(Machine& machine, const JsonValue& board) {
  refuse_later_board(board);
  if (board.find("ports") != nullptr) return apply_topology(machine, board);
  return apply_card(machine, board);
}

void refuse_other_card(const Machine& machine, const JsonValue& board) {
  const std::string card = card_of(board);
  if (card.empty()) return;
  const Machine real = load_machine(card, {});
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    if (machine.map_of(mesh) == real.map_of(mesh)) continue;
    throw InputError(
        fmt::format("this is the board of a {0} card, whose mesh {1} is {2}, and the machine's is "
                    "not: give the machine as {0}",
                    card, mesh, preset_name(real.map_of(mesh))));
  }
}

}  // namespace ktsim
