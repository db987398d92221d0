// Which part of the machine a trace shows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "isa/flit/link.h"

namespace ktsim {

enum class SignalGroup : std::uint8_t {
  kClock,
  kLinks,
  kQueues,
  kUnits,
  kBanks,
  kMemory,
  kDispatch,
  kMarkers,
  kRtl,       ///< The signals of seated RTL.
  kPayloads,  ///< The 256 bits behind a flit's header.
  kValues,    ///< What each instruction writes.
};

struct SignalFilter {
  static constexpr unsigned bit(SignalGroup group) { return 1U << static_cast<unsigned>(group); }
  /// All but the payloads and the values, which are many times the rest.
  static constexpr unsigned kDefaultGroups =
      (1U << static_cast<unsigned>(SignalGroup::kPayloads)) - 1;

  unsigned groups = kDefaultGroups;
  /// A coordinate stands for the unit or memory port there, and for the router. None means all.
  std::vector<NodeId> nodes{};

  [[nodiscard]] bool has(SignalGroup group) const { return (groups & bit(group)) != 0; }
  [[nodiscard]] bool has(NodeId node) const {
    return nodes.empty() || std::ranges::find(nodes, node) != nodes.end();
  }
  [[nodiscard]] bool has(const Link& link) const { return has(link.from.at) || has(link.to.at); }
};

}  // namespace ktsim
