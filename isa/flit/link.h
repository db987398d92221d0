// A link of the mesh, and what can be at its ends.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "isa/flit/address.h"

namespace ktsim {

/// `add_unit_kind` gives out further values.
enum class NodeKind : std::uint8_t { kEmpty, kCluster, kVectorCore, kMemoryPort };

constexpr bool is_unit(NodeKind kind) {
  return kind != NodeKind::kEmpty && kind != NodeKind::kMemoryPort;
}

/// A router's ports, in the order in which its arbiters rotate.
enum class Direction : std::uint8_t { kNorth, kEast, kSouth, kWest, kLocal };
inline constexpr std::size_t kRouterPorts = 5;

constexpr std::string_view to_string(Direction direction) {
  constexpr std::array<std::string_view, kRouterPorts> kNames{"north", "east", "south", "west",
                                                              "local"};
  return kNames[static_cast<std::size_t>(direction)];
}

/// One end of a link: a router's port, or a node.
struct LinkEnd {
  NodeId at;
  NodeKind kind = NodeKind::kEmpty;
  bool is_router = false;
  Direction port = Direction::kLocal;

  [[nodiscard]] bool is_unit() const { return ktsim::is_unit(kind); }
};

/// A link carries flits one way.
struct Link {
  std::size_t index = 0;  ///< Its place in `mesh_links`.
  LinkEnd from;
  LinkEnd to;
};

}  // namespace ktsim
