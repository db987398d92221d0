// Finds an element within the last value that was written to its place.
#include "testbench/cosim/unit_state.h"

#include <fmt/format.h>

#include "isa/base/error.h"
#include "isa/machine/instruction_text.h"
#include "isa/numerics/accumulator.h"
#include "isa/vector/state.h"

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

template <class Value>
Value UnitState::value(Place place, int index, int part) const {
  const auto found = values_.find({place, index, part});
  if (found == values_.end()) return {};
  ValueWritten event;
  event.bytes = found->second;
  return event.as<Value>();
}

std::uint32_t UnitState::element(Place place, int index, int element) const {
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
  const int chunk = element / kChunkLanes;
  const auto at = static_cast<std::size_t>(element);
  switch (place) {
    case Place::kVector:
      require(NodeKind::kVectorCore, kVectorRegisters, kMaxVectorLength);
      return value<Chunk>(place, index, chunk).lanes[at % kLanes].bits >> 8;
    case Place::kScalar:
      require(NodeKind::kVectorCore, kVectorRegisters, 1);
      return value<E8M15>(place, index).bits;
    case Place::kPredicate:
      require(NodeKind::kVectorCore, kPredicates, kMaxVectorLength);
      return value<LaneMask>(place, index, chunk) >> at % kLanes & 1U;
    case Place::kL1Word:
      require(NodeKind::kVectorCore, kVectorL1Words, kChunkLanes);
      return static_cast<std::uint32_t>(
          value<Word>(place, index).get({16 * element + 15, 16 * element}));
    case Place::kEntryA:
    case Place::kEntryB: {
      constexpr std::size_t kIntegers = kEntryLanes * kBlockLength;
      const int entries = machine_.l1_bank_entries;
      require(NodeKind::kCluster, machine_.l1_banks * entries, kIntegers + kEntryLanes);
      const auto entry = value<Entry>(place, index % entries, index / entries);
      if (at >= kIntegers) return entry.scales[at - kIntegers];
      return entry.values[Entry::index(at / kBlockLength, at % kBlockLength)] & 0x7F;
    }
    case Place::kSubTile:
      require(NodeKind::kCluster, machine_.tile_capacity, kChunkLanes);
      return numerics::to_accumulator(value<SubTile>(place, index).values[at]).bits;
    default: throw InternalError("a place that cannot be inspected");
  }
}

}  // namespace ktsim
