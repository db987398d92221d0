// What each module is called, in SystemC's hierarchy and in waveforms.
#pragma once

#include <fmt/core.h>

#include <string>

#include "isa/events/events.h"

namespace ktsim {

inline std::string module_name(const LinkEnd& end) {
  const char* kind = end.is_router                       ? "router"
                     : end.kind == NodeKind::kCluster    ? "cluster"
                     : end.kind == NodeKind::kVectorCore ? "vector"
                                                         : "memory";
  return fmt::format("{}_{}_{}", kind, end.at.x, end.at.y);
}

inline std::string module_name(BankId id) {
  if (id.side == BankSide::kVector) return "l1";
  return fmt::format("l1_{}{}", id.side == BankSide::kA ? 'a' : 'b', id.bank);
}

}  // namespace ktsim
