// The one table of machine keys, which drives reading, checking, writing and documenting them.
#include "testbench/input/machine_keys.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <variant>

#include "isa/base/error.h"
#include "isa/flit/payloads.h"
#include "testbench/input/machine_file.h"
#include "testbench/input/presets.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

using Kind = JsonValue::Kind;

constexpr std::string_view kErrataGroup = "errata";
constexpr int kMaxLatency = 100000;
constexpr double kMaxMhz = 10000;
constexpr int kMaxQueueDepth = 65536;
constexpr int kMostRams = 64;

struct Map {};
struct MapOfMesh {
  std::size_t mesh;
};
struct Order {};
struct Switch {
  bool Machine::*member;
};
struct Erratum {
  bool Errata::*member;
};
struct IntegerKey {
  int Machine::*member;
  int min;
  int max;
};
struct PowerOfTwo {
  int Machine::*member;
  int max;
  std::string_view why_no_larger = {};
  int min = 1;
};
template <class Enum>
struct OneOf {
  Enum Machine::*member;
  std::array<std::string_view, 2> names;

  [[nodiscard]] std::string name_in(const Machine& machine) const {
    return std::string(names[static_cast<std::size_t>(machine.*member)]);
  }
};
struct Real {
  double Machine::*member;
  double min;
  double max;
};

/// Zero stands for `clock_mhz`.
struct Rate {
  double Machine::*member;
};

struct Key {
  std::string_view name;
  std::variant<Map, MapOfMesh, Order, Switch, Erratum, IntegerKey, PowerOfTwo, Real, Rate,
               OneOf<Interleave>, OneOf<RamPorts>>
      field;
  std::string_view meaning;
};

// clang-format off
constexpr auto kKeys = std::to_array<Key>({
    {"map", Map{},
     "what sits at each coordinate of the mesh"},
    {"pumped", Switch{&Machine::pumped},
     "clusters run their array at twice the clock, two K blocks an issue"},
    {"clock_mhz", Real{&Machine::clock_mhz, 1, kMaxMhz},
     "the mesh's rate, in whose cycles reports and traces count"},
    {"cluster_clock_mhz", Rate{&Machine::cluster_clock_mhz},
     "the clusters' rate; their array's is twice that if they are pumped"},
    {"vector_clock_mhz", Rate{&Machine::vector_clock_mhz},
     "the vector cores' rate"},
    {"agent_clock_mhz", Rate{&Machine::agent_clock_mhz},
     "the rate of the memory agent, its control registers, the mover and the interlink"},
    {"dram_clock_mhz", Rate{&Machine::dram_clock_mhz},
     "DRAM's rate, in which its latencies count"},

    {"dram_read_latency", IntegerKey{&Machine::dram_read_latency, 1, kMaxLatency},
     "cycles from a read's address to its first beat"},
    {"dram_write_latency", IntegerKey{&Machine::dram_write_latency, 1, kMaxLatency},
     "cycles from a write's last beat to its response"},
    {"host_access_cycles", IntegerKey{&Machine::host_access_cycles, 3, kMaxLatency},
     "cycles from one control-register access to the next"},
    {"fifo_latency", IntegerKey{&Machine::fifo_latency, 1, 64},
     "cycles from a write into a synchronous FIFO until it can be read"},
    {"async_fifo_latency", IntegerKey{&Machine::async_fifo_latency, 1, 64},
     "the same for an asynchronous one, as on the DRAM channels"},

    {"router_queue_depth", IntegerKey{&Machine::router_queue_depth, 2, kMaxQueueDepth},
     "flits queued at each router input"},
    {"instruction_queue_depth", IntegerKey{&Machine::instruction_queue_depth, 2, kMaxQueueDepth},
     "instructions queued at a unit"},
    {"receive_queue_depth", IntegerKey{&Machine::receive_queue_depth, 2, kMaxQueueDepth},
     "inbound data flits queued at a unit"},
    {"signal_queue_depth", IntegerKey{&Machine::signal_queue_depth, 2, kMaxQueueDepth},
     "completions that a unit has yet to send"},
    {"drain_queue_depth", IntegerKey{&Machine::drain_queue_depth, 24, kMaxQueueDepth},
     "result words queued in a cluster; issue stops 16 short of it"},
    {"memory_queue_depth", IntegerKey{&Machine::memory_queue_depth, 5, kMaxQueueDepth},
     "a memory port's reads, and its writes; the port is busy 4 short of it"},
    {"write_slots", IntegerKey{&Machine::write_slots, 1, 256},
     "write bursts that a memory port holds at once"},
    {"dispatch_queue_depth", IntegerKey{&Machine::dispatch_queue_depth, 2, kMaxQueueDepth},
     "the dispatch agent's outbound flits, and its mailbox"},

    {"tile_capacity", PowerOfTwo{&Machine::tile_capacity, 65536},
     "sub-tiles in a cluster's accumulator"},
    {"l1_banks", PowerOfTwo{&Machine::l1_banks, 2, "an instruction names a bank with one bit"},
     "banks in each L1 side of a cluster"},
    {"l1_bank_entries",
     PowerOfTwo{&Machine::l1_bank_entries, 256, "an instruction names an entry with eight bits"},
     "entries in each L1 bank"},
    {"dram_gib", IntegerKey{&Machine::dram_gib, 1, 1024},
     "fitted DRAM; an access past it is served, and reported as a hazard"},

    {"meshes", PowerOfTwo{&Machine::meshes, kMostMeshes, "an address names a mesh with two bits"},
     "copies of the mesh, each with its own DRAM, joined by the interlink"},
    {"mesh_order", Order{},
     "the meshes from one end of the line to the other, as they are wired"},
    {"mesh0_map", MapOfMesh{0}, "the map of mesh 0, if it is not `map`"},
    {"mesh1_map", MapOfMesh{1}, "the same for mesh 1"},
    {"mesh2_map", MapOfMesh{2}, "the same for mesh 2"},
    {"mesh3_map", MapOfMesh{3}, "the same for mesh 3"},
    {"interlink_latency", IntegerKey{&Machine::interlink_latency, 0, 64},
     "register stages on the wires between two meshes"},
    {"agent_l2", Switch{&Machine::agent_l2},
     "the memory agent has a staging store, at aperture 0"},
    {"unit_l2", Switch{&Machine::unit_l2},
     "each unit's link has an L2 adapter, which is off at reset"},
    {"unit_crossings", Switch{&Machine::unit_crossings},
     "each unit's port crosses an asynchronous FIFO each way"},
    {"agent_crossings", Switch{&Machine::agent_crossings},
     "so does each memory port"},
    {"crossing_depth", PowerOfTwo{&Machine::crossing_depth, kMaxQueueDepth},
     "flits in each of those FIFOs"},

    {"l1_rams", PowerOfTwo{&Machine::l1_rams, kMostRams},
     "RAMs that hold each L1 side of a cluster"},
    {"l1_interleave", OneOf<Interleave>{&Machine::l1_interleave, {"low", "high"}},
     "the bits of an entry's number that choose its RAM; the bank's is the highest"},
    {"l1_ports", OneOf<RamPorts>{&Machine::l1_ports, {"1r1w", "1rw"}},
     "each has a read and a write port, or one port, on which a write waits for reads"},
    {"vector_l1_rams", PowerOfTwo{&Machine::vector_l1_rams, kMostRams},
     "RAMs that hold a vector core's L1"},
    {"vector_l1_interleave", OneOf<Interleave>{&Machine::vector_l1_interleave, {"low", "high"}},
     "the bits of a word's number that choose its RAM"},
    {"vector_l1_ports", OneOf<RamPorts>{&Machine::vector_l1_ports, {"1r1w", "1rw"}},
     "the ports of each"},
    {"outstanding_reads", IntegerKey{&Machine::outstanding_reads, 1, 16},
     "read bursts that each memory port, and the mover, can have under way"},
    {"dram_bytes_per_cycle", PowerOfTwo{&Machine::dram_bytes_per_cycle, 512, {}, 8},
     "DRAM's beat; the agent's path for read data is half as wide, and at least a word"},
    {"vector_burst_words",
     PowerOfTwo{&Machine::vector_burst_words, kBurstWords, "a memory port's write slot holds 8 words"},
     "the most consecutive words that a VFILL or a VDRAIN moves with one request"},
    {"l1_interlock", Switch{&Machine::l1_interlock},
     "a write to a cluster's L1 waits until the sweep has read that entry for the last time"},
    {"shake_seed", IntegerKey{&Machine::shake_seed, 0, 1'000'000'000},
     "if not 0, links and DRAM stall at random, the same way for the same seed"},
    {"shake_cycles", IntegerKey{&Machine::shake_cycles, 1, 200},
     "the longest random stall"},

    {"errata.any-all-stale-select", Erratum{&Errata::any_all_stale_select},
     "ANY and ALL reduce the predicate register that the previous ALU or VRED word named"},
    {"errata.chain-operands-replaced", Erratum{&Errata::chain_operands_replaced},
     "a chain's beats in flight take the opcodes and constants of the chain that follows"},
    {"errata.completion-before-data", Erratum{&Errata::completion_before_data},
     "a unit signals completion while its writes are still on their way to memory"},
    {"errata.d4-scoreboard-wraps", Erratum{&Errata::d4_scoreboard_wraps},
     "a reader does not wait for a D4 chain of more than 112 elements"},
    {"errata.exp2-wraps", Erratum{&Errata::exp2_wraps},
     "exp2's exponent wraps for arguments between 128 and 256 in magnitude"},
    {"errata.expsum-stale-mask", Erratum{&Errata::expsum_stale_mask},
     "EXPSUM masks its vector result with the previous ALU word's predicate mode"},
    {"errata.fill-done-early", Erratum{&Errata::fill_done_early},
     "the mover reports a fill of one burst, or one generated word, done before it writes"},
    {"errata.fp16-convert-lags", Erratum{&Errata::fp16_convert_lags},
     "an fp16 VCVT takes each chunk from the one before it"},
    {"errata.fp32-store-drops-low-half", Erratum{&Errata::fp32_store_drops_low_half},
     "an fp32 VST writes a chunk's upper eight elements over its lower eight"},
    {"errata.gather-index-lags", Erratum{&Errata::gather_index_lags},
     "the mover starts every eighth row of a gather with a word of the row eight before"},
    {"errata.multiply-tie-rounds-away", Erratum{&Errata::multiply_tie_rounds_away},
     "a product that is an exact tie rounds away from zero instead of to even"},
    {"errata.predicate-not-ready", Erratum{&Errata::predicate_not_ready},
     "a predicated word does not wait for the compare that sets its predicate"},
    {"errata.pump-odd-nk", Erratum{&Errata::pump_odd_nk},
     "a pumped sweep over an odd number of K blocks can add a stray product to sub-tile 0"},
    {"errata.pump-zero-block", Erratum{&Errata::pump_zero_block},
     "in a pumped pair of blocks, one of zeros truncates its partner's small values"},
    {"errata.shuffle-not-predicated", Erratum{&Errata::shuffle_not_predicated},
     "VSHUF ignores its predicate and writes every lane"},
});
// clang-format on

static_assert(std::ranges::count_if(kKeys,
                                    [](const Key& key) {
                                      return std::holds_alternative<Erratum>(key.field);
                                    }) == sizeof(Errata),
              "every erratum needs a key");

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

const Key& find_key(std::string_view name) {
  for (const Key& key : kKeys) {
    if (same_name(key.name, name)) return key;
  }
  std::vector<std::string> names;
  names.reserve(kKeys.size());
  for (const Key& key : kKeys) names.emplace_back(key.name);
  throw InputError(fmt::format("unknown machine key {}; the nearest is '{}'", excerpt(name),
                               nearest_name(name, names)));
}

std::string range_of(const Key& key) {
  using Text = std::string;
  return std::visit(
      Overloaded{
          [](Map) { return Text("a preset, a map file or rows"); },
          [](MapOfMesh) { return Text("a preset or rows, or `map`"); },
          [](Order) { return Text("0 to 3 in any order, joined by dashes"); },
          [](Switch) { return Text("true or false"); },
          [](Erratum) { return Text("true or false"); },
          [](IntegerKey field) {
            return fmt::format("an integer from {} to {}", field.min, field.max);
          },
          [](PowerOfTwo field) {
            return field.min == 1
                       ? fmt::format("a power of two up to {}", field.max)
                       : fmt::format("a power of two from {} to {}", field.min, field.max);
          },
          []<class Enum>(OneOf<Enum> field) {
            return fmt::to_string(fmt::join(field.names, " or "));
          },
          [](Rate) { return fmt::format("a number from 1 to {}, or 0 for clock_mhz", kMaxMhz); },
          [](Real field) { return fmt::format("a number from {} to {}", field.min, field.max); }},
      key.field);
}

[[noreturn]] void refuse(const Key& key, std::string_view shown, std::string_view why = {}) {
  throw InputError(fmt::format("{} must be {}, not {}{}{}", key.name, range_of(key), shown,
                               why.empty() ? "" : ": ", why));
}

template <typename Number>
Number parse_number(const Key& key, std::string_view text) {
  const auto value = to_number<Number>(text);
  if (!value) refuse(key, excerpt(text));
  return *value;
}

template <typename Number>
Number parse_between(const Key& key, std::string_view text, Number min, Number max) {
  const auto value = parse_number<Number>(key, text);
  if (value >= min && value <= max) return value;
  refuse(key, excerpt(text));
}

int parse_power_of_two(const Key& key, std::string_view text, const PowerOfTwo& field) {
  const int value = parse_number<int>(key, text);
  if (value > field.max) refuse(key, excerpt(text), field.why_no_larger);
  if (value < field.min || !std::has_single_bit(static_cast<unsigned>(value)))
    refuse(key, excerpt(text));
  return value;
}

bool parse_switch(const Key& key, std::string_view text) {
  const auto is_text = [text](std::string_view word) { return same_name(word, text); };
  if (std::ranges::any_of(std::array{"true", "on", "yes", "1"}, is_text)) return true;
  if (std::ranges::any_of(std::array{"false", "off", "no", "0"}, is_text)) return false;
  refuse(key, excerpt(text));
}

template <class Enum>
Enum parse_choice(const Key& key, std::string_view text, const OneOf<Enum>& field) {
  const auto found =
      std::ranges::find_if(field.names, [&](auto name) { return same_name(name, text); });
  if (found == field.names.end()) refuse(key, excerpt(text));
  return static_cast<Enum>(found - field.names.begin());
}

std::array<int, kMostMeshes> parse_order(const Key& key, std::string_view text) {
  std::array<int, kMostMeshes> order{0, 1, 2, 3};
  do {
    if (fmt::format("{}", fmt::join(order, "-")) == text) return order;
  } while (std::next_permutation(order.begin(), order.end()));
  refuse(key, excerpt(text));
}

void set_from_text(Machine& machine, const Key& key, std::string_view text) {
  std::visit(
      Overloaded{[&](Map) { machine.map = within(key.name, [&] { return map_from_text(text); }); },
                 [&](MapOfMesh f) {
                   machine.mesh_maps[f.mesh].reset();
                   if (text != "map")
                     machine.mesh_maps[f.mesh] =
                         within(key.name, [&] { return map_from_text(text); });
                 },
                 [&](Order) { machine.mesh_order = parse_order(key, text); },
                 [&](Switch f) { machine.*f.member = parse_switch(key, text); },
                 [&](Erratum f) { machine.errata.*f.member = parse_switch(key, text); },
                 [&](IntegerKey f) { machine.*f.member = parse_between(key, text, f.min, f.max); },
                 [&](PowerOfTwo f) { machine.*f.member = parse_power_of_two(key, text, f); },
                 [&]<class Enum>(OneOf<Enum> f) { machine.*f.member = parse_choice(key, text, f); },
                 [&](Rate f) {
                   const bool follows = parse_number<double>(key, text) == 0;
                   machine.*f.member = follows ? 0 : parse_between(key, text, 1.0, kMaxMhz);
                 },
                 [&](Real f) { machine.*f.member = parse_between(key, text, f.min, f.max); }},
      key.field);
}

nlohmann::ordered_json value_of(const Machine& machine, const Key& key) {
  using Json = nlohmann::ordered_json;
  return std::visit(
      Overloaded{[&](Map) { return Json(machine.map.rows()); },
                 [&](MapOfMesh field) {
                   const auto& own = machine.mesh_maps[field.mesh];
                   return Json(own ? fmt::format("{}", fmt::join(own->rows(), "/")) : "map");
                 },
                 [&](Order) { return Json(fmt::format("{}", fmt::join(machine.mesh_order, "-"))); },
                 [&](Erratum field) { return Json(machine.errata.*field.member); },
                 [&]<class Enum>(OneOf<Enum> field) { return Json(field.name_in(machine)); },
                 [&](auto field) { return Json(machine.*field.member); }},
      key.field);
}

void set_from_json(Machine& machine, const Key& key, const JsonValue& value) {
  const bool is_map =
      std::holds_alternative<Map>(key.field) || std::holds_alternative<MapOfMesh>(key.field);
  if (is_map && value.kind == Kind::kArray) {
    std::string rows;
    for (const JsonValue& row : value.children) rows += row.as_string("a row of the map") + '\n';
    const MeshMap map = within(key.name, [&] { return MeshMap::parse(rows); });
    const auto* own = std::get_if<MapOfMesh>(&key.field);
    own != nullptr ? static_cast<void>(machine.mesh_maps[own->mesh] = map)
                   : static_cast<void>(machine.map = map);
    return;
  }
  const bool is_switch =
      std::holds_alternative<Switch>(key.field) || std::holds_alternative<Erratum>(key.field);
  const Kind wanted = is_map || value_of(machine, key).is_string() ? Kind::kString
                      : is_switch                                  ? Kind::kBoolean
                                                                   : Kind::kNumber;
  if (value.kind != wanted) refuse(key, value.describe());
  std::string_view text = value.text;
  if (value.kind == Kind::kNumber && text.ends_with(".0")) text.remove_suffix(2);
  set_from_text(machine, key, text);
}

}  // namespace

MeshMap map_from_text(std::string_view text) {
  if (const std::optional<Preset> preset = find_preset(text)) return preset->map;
  if (text.find_first_of("/\n") == std::string_view::npos) {
    throw InputError(
        fmt::format("{} is no preset, file or list of rows; the nearest preset is '{}'",
                    excerpt(text), nearest_name(text, machine_presets())));
  }
  return within(excerpt(text) + " is no file, and as rows", [&] { return map_from_rows(text); });
}

void set_keys(Machine& machine, const JsonValue& object) {
  std::vector<const Key*> given;
  const auto set = [&](std::string_view name, const JsonValue& value) {
    const Key& key = find_key(name);
    if (std::ranges::count(given, &key) != 0) {
      throw InputError(fmt::format("the key '{}' is given twice", key.name));
    }
    given.push_back(&key);
    set_from_json(machine, key, value);
  };
  object.require(Kind::kObject, "a machine");
  for (const JsonValue& member : object.children) {
    if (!same_name(member.key, kErrataGroup)) {
      set(member.key, member);
      continue;
    }
    member.require(Kind::kObject, "'errata'");
    for (const JsonValue& erratum : member.children) {
      set(fmt::format("{}.{}", kErrataGroup, erratum.key), erratum);
    }
  }
}

void set_key(Machine& machine, std::string_view key, std::string_view value) {
  const Key& found = find_key(trim(key));
  std::error_code error;
  if (std::holds_alternative<Map>(found.field) && !find_preset(value) &&
      std::filesystem::exists(value, error)) {
    machine.map = load_machine(std::string(value), machine).map;
  } else {
    set_from_text(machine, found, trim(value));
  }
}

nlohmann::ordered_json to_json(const Machine& machine) {
  nlohmann::ordered_json json;
  for (const Key& key : kKeys) {
    auto& slot =
        std::holds_alternative<Erratum>(key.field)
            ? json[std::string(kErrataGroup)][std::string(key.name.substr(kErrataGroup.size() + 1))]
            : json[std::string(key.name)];
    slot = value_of(machine, key);
  }
  return json;
}

std::vector<std::string> changed_keys(const Machine& machine, const Machine& usual) {
  std::vector<std::string> changed;
  for (const Key& key : kKeys) {
    if (const auto value = value_of(machine, key);
        !std::holds_alternative<Map>(key.field) && value != value_of(usual, key)) {
      const bool is_word = value.is_string() && !std::holds_alternative<MapOfMesh>(key.field) &&
                           !std::holds_alternative<Order>(key.field);
      changed.push_back(
          fmt::format("{}={}", key.name, is_word ? value.get<std::string>() : value.dump()));
    }
  }
  return changed;
}

std::vector<MachineKey> machine_keys() {
  const Machine defaults;
  std::vector<MachineKey> keys;
  keys.reserve(kKeys.size());
  for (const Key& key : kKeys) {
    const std::string value = std::visit(
        Overloaded{[](Map) { return std::string(kDefaultPreset); },
                   [](MapOfMesh) { return std::string("map"); },
                   [&](Order) { return value_of(defaults, key).get<std::string>(); },
                   [&](Erratum field) { return fmt::format("{}", defaults.errata.*field.member); },
                   [&]<class Enum>(OneOf<Enum> field) { return field.name_in(defaults); },
                   [&](auto field) { return fmt::format("{}", defaults.*field.member); }},
        key.field);
    keys.push_back({std::string(key.name), value, range_of(key), std::string(key.meaning)});
  }
  return keys;
}

}  // namespace ktsim
