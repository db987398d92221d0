// What each module is called, in SystemC's hierarchy and in waveforms.
#pragma once

#include <fmt/format.h>

#include <string>

#include "isa/events/events.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {

inline std::string module_name(const LinkEnd& end) {
  const std::string kind = end.is_router   ? "router"
                           : end.is_unit() ? unit_kind(end.kind).module
                                           : "memory";
  return fmt::format("{}_{}_{}", kind, end.at.x, end.at.y);
}

inline std::string module_name(BankId id) {
  if (id.side == BankSide::kVector) return id.bank == 0 ? "l1" : fmt::format("l1_{}", id.bank);
  return fmt::format("l1_{}{}", id.side == BankSide::kA ? 'a' : 'b', id.bank);
}

/// Of the module that holds all banks of a side.
inline std::string module_name(BankSide side) {
  return side == BankSide::kVector ? "l1" : side == BankSide::kA ? "l1_a" : "l1_b";
}

}  // namespace ktsim
