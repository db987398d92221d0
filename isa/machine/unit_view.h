// A unit's registers and RAMs, in either mode, for a debugger or a checkpoint.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "isa/numerics/formats.h"

namespace ktsim {

class Archive;
struct VectorState;

/// What a unit lacks is empty.
struct UnitView {
  const VectorState* registers = nullptr;
  /// Sides A and B as `Entry`s, a bank after the other, or else only the first, as words.
  std::array<std::span<std::byte>, 2> l1{};
  std::span<SubTile> tile{};

  /// The RAMs.
  void persist(Archive& archive) const;
};

}  // namespace ktsim
