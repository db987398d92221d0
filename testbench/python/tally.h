// Counts what each unit of a mesh does, for the attributes of the drop-in device.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "isa/base/archive.h"
#include "isa/cluster/instruction.h"
#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"

namespace ktsim::python {

/// Unlike a report it has no limit, and it can be read after every round at no cost.
struct Tally {
  struct Unit {
    std::array<std::int64_t, 16> opcodes{};
    std::int64_t saturated = 0;
    /// Each element that a drain has clamped: its word's address, and its place in the word.
    std::vector<std::pair<std::uint64_t, int>> clamped;
    Address node_target;  ///< Of its last drain into another unit.
  };

  void watch(EventStream& events) {
    events.attach<InstructionBegan, InstructionEnded, Saturated, HazardSeen>(*this);
  }

  void on(const InstructionBegan& event) {
    Unit& unit = units[event.node];
    ++unit.opcodes.at(event.payload.get(instruction_set(event.kind).fields.front().bits));
    const auto* instruction = event.instruction.as<ClusterInstruction>();
    if (instruction != nullptr && instruction->dnode) unit.node_target = instruction->addr;
  }

  void on(const InstructionEnded& event) { faults += event.result.fault ? 1 : 0; }

  void on(const Saturated& event) {
    Unit& unit = units[event.node];
    unit.saturated += std::popcount(event.elements);
    if (event.where != Saturated::Where::kSubTile) return;
    const Address word = event.address.value_or(unit.node_target + event.index * kWordBytes);
    for (unsigned left = event.elements; left != 0; left &= left - 1)
      unit.clamped.emplace_back(word.value, std::countr_zero(left));
  }

  void on(const HazardSeen& event) { ++hazards[std::string(event.id)]; }

  void persist(Archive& archive) {
    archive(faults, hazards);
    archive.each(units, [&](Unit& unit) {
      archive(unit.opcodes, unit.saturated, unit.clamped, unit.node_target);
    });
  }

  std::map<NodeId, Unit> units;
  std::int64_t faults = 0;
  std::map<std::string, std::int64_t> hazards;
};

}  // namespace ktsim::python
