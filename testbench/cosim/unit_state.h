// A copy of a unit's registers and memories, kept from the values that the model reports.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "isa/machine/context.h"

namespace ktsim {

/// The context must hold no other unit, and emit nothing once this is gone.
class UnitState {
 public:
  using Place = ValueWritten::Place;

  UnitState(const Context& context, NodeId node);
  UnitState(const UnitState&) = delete;
  UnitState& operator=(const UnitState&) = delete;

  /// The bits of one element, or zero if nothing has written it. Throws `InputError` if the unit
  /// has no such element. `ktsim.h` says how each place is numbered.
  [[nodiscard]] std::uint32_t element(int place_number, int index, int element) const;

 private:
  [[nodiscard]] ValueWritten last_write(Place place, int index, int part) const;

  const Machine& machine_;
  NodeId node_;
  std::map<std::tuple<Place, int, int>, std::vector<std::byte>> values_;
};

}  // namespace ktsim
