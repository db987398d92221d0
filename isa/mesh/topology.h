// How a map's nodes are wired together, and the route that a flit takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/machine/mesh_map.h"

namespace ktsim {

/// A router's ports, in the order in which its arbiters rotate.
enum class Direction : std::uint8_t { kNorth, kEast, kSouth, kWest, kLocal };
inline constexpr std::size_t kRouterPorts = 5;

constexpr std::string_view to_string(Direction direction) {
  constexpr std::array<std::string_view, kRouterPorts> kNames{"north", "east", "south", "west",
                                                              "local"};
  return kNames[static_cast<std::size_t>(direction)];
}

/// The port by which the router at `router` sends a flit for `destination` on: x first, then y.
Direction route(const MeshMap& map, NodeId router, NodeId destination);

/// The node at which a flit for `destination` leaves the mesh. Coordinates outside it are clamped.
NodeId exit_node(const MeshMap& map, NodeId destination);

/// One end of a link: a router's port, or a node.
struct LinkEnd {
  NodeId at;
  NodeKind kind = NodeKind::kEmpty;
  bool is_router = false;
  Direction port = Direction::kLocal;

  [[nodiscard]] bool is_unit() const {
    return kind == NodeKind::kCluster || kind == NodeKind::kVectorCore;
  }
};

/// A link carries flits one way.
struct Link {
  std::size_t index = 0;  ///< Its place in `mesh_links`.
  LinkEnd from;
  LinkEnd to;
};

/// Every link that has something at both ends. A router port without one swallows what it sends.
std::vector<Link> mesh_links(const MeshMap& map);

/// As in `router (1,2)` or `cluster (1,2)`.
std::string to_string(const LinkEnd& end);

}  // namespace ktsim
