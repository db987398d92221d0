// Finds an element within the last value that was written to its place.
#include "testbench/cosim/unit_state.h"

#include <fmt/format.h>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "isa/vector/state.h"
#include "testbench/cosim/write_log.h"

namespace ktsim {
namespace {

constexpr int kPredicates = decltype(VectorState::predicates){}.size();

}  // namespace

UnitState::UnitState(const Context& context, NodeId node)
    : machine_(context.machine()), node_(node) {
  context.events().subscribe<ValueWritten>([this](const ValueWritten& event) {
    if (event.place == Place::kDrained) return;
    values_[{event.place, event.index, event.part}].assign(event.bytes.begin(), event.bytes.end());
  });
}

ValueWritten UnitState::last_write(Place place, int index, int part) const {
  static constexpr std::array<std::byte, 1> kZero{};
  const auto found = values_.find({place, index, part});
  ValueWritten event;
  event.place = place;
  event.bytes = found == values_.end() ? std::span<const std::byte>(kZero) : found->second;
  return event;
}

std::uint32_t UnitState::element(int place_number, int index, int element) const {
  using enum ValueWritten::Place;
  constexpr std::array kPlaces{kVector, kScalar, kPredicate, kL1Word, kEntryA, kEntryB, kSubTile};
  if (place_number < 0 || place_number >= std::ssize(kPlaces))
    throw InputError(fmt::format("{} is none of the places in ktsim.h", place_number));
  const Place place = kPlaces[static_cast<std::size_t>(place_number)];
  const auto require = [&](NodeKind kind, int indices, int elements) {
    if (machine_.map.kind(node_) != kind) {
      throw InputError(fmt::format("{} has no such place: it is in a {}",
                                   node_text(machine_.map, node_), to_string(kind)));
    }
    if (index < 0 || index >= indices || element < 0 || element >= elements) {
      throw InputError(fmt::format("index {}, element {} is outside 0..{}, 0..{}", index, element,
                                   indices - 1, elements - 1));
    }
  };
  const auto at = static_cast<std::size_t>(element);
  switch (place) {
    case Place::kVector: require(NodeKind::kVectorCore, kVectorRegisters, kMaxVectorLength); break;
    case Place::kScalar: require(NodeKind::kVectorCore, kVectorRegisters, 1); break;
    case Place::kPredicate: require(NodeKind::kVectorCore, kPredicates, kMaxVectorLength); break;
    case Place::kL1Word: require(NodeKind::kVectorCore, kVectorL1Words, kChunkLanes); break;
    case Place::kEntryA:
    case Place::kEntryB: {
      constexpr std::size_t kIntegers = kEntryLanes * kBlockLength;
      const int entries = machine_.l1_bank_entries;
      require(NodeKind::kCluster, machine_.l1_banks * entries, kIntegers + kEntryLanes);
      const auto entry = last_write(place, index % entries, index / entries).as<Entry>();
      if (at >= kIntegers) return entry.scales[at - kIntegers];
      return entry.values[Entry::index(at / kBlockLength, at % kBlockLength)] & 0x7F;
    }
    case Place::kSubTile: require(NodeKind::kCluster, machine_.tile_capacity, kChunkLanes); break;
    default: throw InternalError("a place that cannot be inspected");
  }
  return element_bits(last_write(place, index, element / kChunkLanes))[at % kLanes];
}

}  // namespace ktsim
