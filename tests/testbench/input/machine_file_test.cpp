// Machine keys, presets, and the three kinds of file that describe a machine.
#include "testbench/input/machine_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "tests/testbench/io/file_test.h"

namespace ktsim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using MachineFileTest = FileTest;

Machine with(std::string_view key, std::string_view value) {
  Machine machine;
  set_key(machine, key, value);
  return machine;
}

std::string other_value(const MachineKey& key) {
  if (key.name == "map") return "min";
  if (key.default_value == "true") return "false";
  if (key.default_value == "false") return "true";
  if (key.default_value == "map") return "min";
  if (key.name == "mesh_order") return "3-2-1-0";
  if (key.default_value == "low") return "high";
  if (key.default_value == "1r1w") return "1rw";
  const int value = std::stoi(key.default_value);
  return std::to_string(key.range.starts_with("a power") && value > 1 ? value / 2 : value + 1);
}

TEST_F(MachineFileTest, EachKeyHasItsOwnMemberAndSurvivesAFile) {
  std::vector<Machine> seen{Machine{}};
  for (const MachineKey& key : machine_keys()) {
    EXPECT_EQ(with(key.name, key.default_value), Machine{}) << key.name;
    const Machine changed = with(key.name, other_value(key));
    EXPECT_EQ(std::ranges::count(seen, changed), 0) << key.name;
    seen.push_back(changed);
    EXPECT_EQ(load_machine(put("changed.json", to_json(changed).dump())), changed) << key.name;
    EXPECT_EQ(load_machine(put("all.json", to_json(Machine{}).dump(2)), changed), Machine{});
  }
}

TEST(MachineKeys, ErrataGoByTheirHazardIds) {
  EXPECT_FALSE(with("errata.exp2-wraps", "off").errata.exp2_wraps);
  EXPECT_FALSE(with("Errata.EXP2_wraps", "0").errata.exp2_wraps);
  Machine machine;
  for (const MachineKey& key : machine_keys()) {
    if (key.name.starts_with("errata.")) set_key(machine, key.name, "false");
  }
  EXPECT_EQ(machine.errata, Errata::none());
}

TEST(MachineKeys, RangesIncludeTheirEndsAndNothingBeyond) {
  const std::tuple<std::string, int, int> ranges[] = {
      {"fifo_latency", 1, 64},
      {"async_fifo_latency", 1, 64},
      {"dram_read_latency", 1, 100000},
      {"dram_write_latency", 1, 100000},
      {"host_access_cycles", 3, 100000},
      {"router_queue_depth", 2, 65536},
      {"memory_queue_depth", 5, 65536},
      {"drain_queue_depth", 24, 65536},
      {"write_slots", 1, 256},
      {"tile_capacity", 1, 65536},
      {"l1_banks", 1, 2},
      {"l1_bank_entries", 1, 256},
      {"clock_mhz", 1, 10000},
  };
  for (const auto& [key, min, max] : ranges) {
    EXPECT_EQ(to_json(with(key, std::to_string(min)))[key], min);
    EXPECT_EQ(to_json(with(key, std::to_string(max)))[key], max);
    EXPECT_THROW(with(key, std::to_string(min - 1)), InputError) << key;
    EXPECT_THROW(with(key, std::to_string(max + 1)), InputError) << key;
  }
}

TEST(MachineKeys, RefusesAValueWithWhatIsAllowed) {
  EXPECT_EQ(with("clock_mhz", " 328.8 ").clock_mhz, 328.8);
  for (const char* bad : {"", "3.5", "3x", "99999999999999999999"}) {
    EXPECT_THAT([&] { with("fifo_latency", bad); }, refuses_with("an integer from 1 to 64"));
  }
  EXPECT_THAT([] { with("clock_mhz", "nan"); }, refuses_with("a number from 1 to 10000"));
  EXPECT_THAT([] { with("pumped", "maybe"); }, refuses_with("true or false, not 'maybe'"));
  EXPECT_THAT([] { with("tile_capacity", "100"); }, refuses_with("a power of two"));
  EXPECT_THAT([] { with("l1_bank_entries", "512"); }, refuses_with("eight bits"));
}

TEST(MachineKeys, AnUnknownKeyIsToldTheNearest) {
  const std::pair<std::string, std::string> typos[] = {
      {"dram_raed_latency", "dram_read_latency"}, {"clock", "clock_mhz"},     {"pump", "pumped"},
      {"exp2-wraps", "errata.exp2-wraps"},        {"tiles", "tile_capacity"},
  };
  for (const auto& typo : typos) {
    EXPECT_THAT([&] { with(typo.first, "1"); }, refuses_with("nearest is '" + typo.second + "'"));
  }
}

TEST_F(MachineFileTest, AMapIsAPresetAFileOrRows) {
  const MeshMap min = load_machine("min").map;
  EXPECT_THAT(min.rows(), ElementsAre("xxx vec xxx", "mag mat nul", "xxx nul xxx"));
  EXPECT_EQ(with("map", "min").map, min);
  EXPECT_EQ(with("map", "xxx-vec-xxx/mag mat nul / xxx nul xxx").map, min);
  const std::string file =
      put("m.txt", "\xEF\xBB\xBF# A map.\r\nxxx vec xxx\r\nmag mat nul\r\nxxx nul xxx");
  EXPECT_EQ(with("map", file).map, min);
  EXPECT_EQ(load_machine(file).map, min);
  EXPECT_TRUE(with("map", "ktpu_min_1m").pumped);
  EXPECT_THAT([] { with("map", "mini"); }, refuses_with("nearest preset is 'min'"));
  EXPECT_THAT([] { with("map", "maps/none.txt"); }, refuses_with("'maps/none.txt' is no file"));
  EXPECT_THAT([&] { load_machine(put("bad.txt", "\nxxx foo")); }, refuses_with("bad.txt: line 2"));
}

TEST(MachinePresets, ATopDecidesPumpingAndAShortNameDoesNot) {
  EXPECT_EQ(load_machine("3x2"), Machine{});
  EXPECT_EQ(load_machine("ktpu_ship_3x2_pump"),
            (Machine{.unit_crossings = true, .agent_crossings = true}));
  EXPECT_EQ(load_machine("ktpu_ship_2x2_pump").map, load_machine("2x2").map);
  const Machine pumped = load_machine("ktpu_min_1m_pump", with("write_slots", "3"));
  EXPECT_TRUE(pumped.pumped);
  EXPECT_EQ(pumped.write_slots, 3);
  EXPECT_TRUE(load_machine("min", pumped).pumped);
  EXPECT_FALSE(load_machine("ktpu_min_1m", pumped).pumped);
  EXPECT_THAT([] { load_machine("ktpu_ship3x2"); }, refuses_with("preset is 'ktpu_ship_3x2'"));
}

TEST(MachinePresets, NamesAreDistinctAndCountTheirUnitsTruly) {
  const auto names = machine_presets();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
  for (const std::string& name : names) {
    const MeshMap map = load_machine(name).map;
    const auto count = [&](NodeKind kind) {
      return std::ranges::count(map.units(), kind, [&](NodeId node) { return map.kind(node); });
    };
    if (name.find('v') == std::string::npos || name.starts_with('v')) continue;
    EXPECT_THAT(name, HasSubstr(fmt::format("_{}c{}v", count(NodeKind::kCluster),
                                            count(NodeKind::kVectorCore))));
  }
}

TEST_F(MachineFileTest, KeysThatAFileOmitsKeepTheirValues) {
  const Machine base = with("write_slots", "3");
  Machine want = base;
  want.fifo_latency = 5;
  want.errata.exp2_wraps = false;
  want.errata.pump_odd_nk = false;
  EXPECT_EQ(load_machine(put("m.json", R"({"fifo_latency": 5.0, "errata.exp2-wraps": false,
                                           "errata": {"pump_odd_nk": false}})"),
                         base),
            want);
}

TEST_F(MachineFileTest, RefusesAMalformedFileByName) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"write_slot": 2})", "unknown machine key 'write_slot'; the nearest is 'write_slots'"},
      {R"({"write_slots": "2"})", "write_slots must be an integer from 1 to 256, not the string"},
      {R"({"write_slots": 2, "write-slots": 3})", "the key 'write_slots' is given twice"},
      {R"({"pumped": 1})", "pumped must be true or false"},
      {R"({"errata": false})", "'errata' must be an object"},
      {R"({"map": [3]})", "a row of the map must be a string"},
      {R"({"map": ["xxx foo"]})", "map: line 1: unknown token 'foo'"},
      {R"({"ops": []})", "this is a whole capture"},
      {"[]", "a machine must be an object"},
      {"{", "not valid JSON"},
      {"// Mine.\n{}", "not valid JSON at line 1, column 1: invalid literal '//'"},
      {"\r\n", "the file is empty"},
      {R"({"ncol": 1, "nrow": 1, "clusters": [[1, 3]], "ports": []})", "clusters 0: y must be"},
      {R"({"ncol": 1, "nrow": 1, "clusters": [[0, 1]], "ports": [[0, 1]]})",
       "ports 0: (0,1) is listed twice"},
      {R"({"wizard_outputs": {}})", "wizard_outputs: the key 'noc' is missing"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { load_machine(put("m.json", bad.first)); },
                refuses_with("m.json: " + bad.second));
  }
}

TEST_F(MachineFileTest, ABoardGivesItsTopologyAlone) {
  std::vector<std::string> notes;
  const std::string board = put("b.json", R"({"ncol": 1, "nrow": 1, "clusters": [[1, 1]],
      "vectors": [[1, 0]], "ports": [[0, 1]], "accumulators": [], "tiles": 256, "l1_banks": 1})");
  EXPECT_EQ(load_machine(board, {}, notes), load_machine("min"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("b.json: only the topology")));
}

TEST_F(MachineFileTest, AMultimeshBoardGivesItsClocksAndSaysWhatItLacks) {
  std::vector<std::string> notes;
  const std::string board = put("b.json", R"({"meshes": 4, "wizard_outputs": {
      "noc": {"nominal_mhz": 250}, "mat2x": {"nominal_mhz": 500}}})");
  Machine want = load_machine("min");
  want.clock_mhz = 250;
  EXPECT_EQ(load_machine(board, load_machine("min"), notes), want);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("does not know this board's design")));
}

TEST_F(MachineFileTest, ThePageListsEveryKeyAndPreset) {
  const std::string page = contents(KTSIM_SOURCE_DIR "/docs/machine.md");
  for (const MachineKey& key : machine_keys()) {
    const std::string row = fmt::format("| `{}` | `{}` | {} | {} |", key.name, key.default_value,
                                        key.range, key.meaning);
    EXPECT_NE(page.find(row), std::string::npos) << "docs/machine.md needs the row\n" << row;
  }
  for (const std::string& name : machine_presets()) {
    if (name.ends_with("_pump")) continue;
    EXPECT_NE(page.find('`' + name + '`'), std::string::npos) << "docs/machine.md lacks " << name;
  }
}

}  // namespace
}  // namespace ktsim
