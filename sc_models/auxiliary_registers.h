// The part of the control window that the dispatch agent passes on to the memory agent.
#pragma once

#include <cstdint>

#include "isa/agent/registers.h"
#include "isa/base/cycle.h"

namespace ktsim {

/// The mover's and the interlink's. Both calls throw `InputError` for what is not modelled.
class AuxiliaryRegisters {
 public:
  virtual ~AuxiliaryRegisters() = default;

  [[nodiscard]] virtual std::uint64_t status(Register offset) = 0;
  /// A write whose data beat is in `cycle`.
  virtual void command(Register offset, std::uint64_t value, Cycle cycle) = 0;
};

}  // namespace ktsim
