// Which values come from a hazard, or from something that nothing wrote.
#pragma once

#include "testbench/hazards/findings.h"

namespace ktsim {

/// Of a word, a chunk or a sub-tile. It follows the flow of data, whatever the values are, and does
/// not tell which finding is behind which lane.
struct Taint {
  Labels labels = 0;
  LaneMask lanes = 0;

  explicit operator bool() const { return lanes != 0; }
  static Taint whole(Labels of) { return of == 0 ? Taint{} : Taint{of, kAllLanes}; }
  [[nodiscard]] Taint within(unsigned mask) const {
    return (lanes & mask) == 0 ? Taint{} : Taint{labels, static_cast<LaneMask>(lanes & mask)};
  }
  /// What a value gets that depends on every lane.
  [[nodiscard]] Taint spread() const { return whole(labels); }
  Taint& operator|=(Taint other) {
    labels |= other.labels;
    lanes |= other.lanes;
    return *this;
  }
  friend Taint operator|(Taint one, Taint other) { return one |= other; }
};

}  // namespace ktsim
