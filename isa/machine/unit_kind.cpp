// Keeps the kinds of unit.
#include "isa/machine/unit_kind.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "isa/base/error.h"

namespace ktsim {
namespace {

std::deque<UnitKind>& registry() {
  static std::deque<UnitKind> kinds{cluster_kind(), vector_core_kind()};
  return kinds;
}

bool is_word(std::string_view text) {
  return !text.empty() && text.size() <= 16 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace

NodeKind add_unit_kind(UnitKind kind) {
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds) throw InputError(fmt::format("the kind of unit '{}': {}", kind.name, cause));
  };
  require(is_word(kind.token) && is_word(kind.module) && is_word(kind.list),
          "its token, module and list must each be up to 16 lower-case letters and digits");
  require(!kind.name.empty() && !kind.instructions.opcodes.empty() && kind.fast && kind.timed,
          "it needs a name, instructions, and a factory for each mode");
  constexpr std::array<std::string_view, 7> kReserved{"mag",    "nul",    "xxx",  "mgr",
                                                      "memory", "router", "agent"};
  for (const std::string& word : {kind.token, kind.module, kind.list}) {
    require(std::ranges::count(kReserved, word) == 0, "'" + word + "' has a meaning already");
  }
  for (const UnitKind& other : registry()) {
    require(other.token != kind.token && other.name != kind.name && other.module != kind.module &&
                other.list != kind.list,
            "it shares its token, name, module or list with the " + other.name);
  }
  // The other two values are an empty node and a memory port.
  require(registry().size() + 2 <= std::numeric_limits<std::uint8_t>::max(), "there are too many");
  kind.id = static_cast<NodeKind>(registry().size() + 2);
  return registry().emplace_back(std::move(kind)).id;
}

const std::deque<UnitKind>& unit_kinds() { return registry(); }

const UnitKind& unit_kind(NodeKind id) {
  // Each instruction asks, nearly always for one of these.
  static const std::array<const UnitKind*, 2> kBuiltIn{&registry()[0], &registry()[1]};
  if (id == NodeKind::kCluster || id == NodeKind::kVectorCore)
    return *kBuiltIn[id == NodeKind::kCluster ? 0 : 1];
  const auto found = std::ranges::find(registry(), id, &UnitKind::id);
  if (found == registry().end()) throw InternalError("a node is taken for a unit that is none");
  return *found;
}

const InstructionSet& instruction_set(NodeKind id) {
  return (is_unit(id) ? unit_kind(id) : registry().front()).instructions;
}

bool has_only_built_in_units(const Machine& machine) {
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    const MeshMap& map = machine.map_of(mesh);
    if (map.units().size() !=
        map.units(NodeKind::kCluster).size() + map.units(NodeKind::kVectorCore).size())
      return false;
  }
  return true;
}

std::vector<BankId> banks_of(const Machine& machine, NodeId unit) {
  std::vector<BankId> banks;
  for (const BankShape& shape : unit_kind(machine.map.kind(unit)).banks(machine)) {
    for (int bank = 0; bank < shape.banks; ++bank) banks.push_back({unit, shape.side, bank});
  }
  return banks;
}

std::vector<BankId> sides_of(const Machine& machine, NodeId unit) {
  std::vector<BankId> sides = banks_of(machine, unit);
  std::erase_if(sides, [](BankId id) { return id.bank != 0; });
  return sides;
}

BankShape shape_of(const Machine& machine, BankId bank) {
  const std::vector<BankShape> shapes = unit_kind(machine.map.kind(bank.node)).banks(machine);
  return *std::ranges::find(shapes, bank.side, &BankShape::side);
}

}  // namespace ktsim
