// Routing and wiring.
#include "isa/mesh/topology.h"

namespace ktsim {
namespace {

NodeId neighbour(NodeId router, Direction port) {
  switch (port) {
    case Direction::kNorth: --router.y; break;
    case Direction::kEast: ++router.x; break;
    case Direction::kSouth: ++router.y; break;
    case Direction::kWest: --router.x; break;
    case Direction::kLocal: break;
  }
  return router;
}

Direction towards(NodeId from, NodeId to) {
  if (to.x != from.x) return to.x < from.x ? Direction::kWest : Direction::kEast;
  if (to.y != from.y) return to.y < from.y ? Direction::kNorth : Direction::kSouth;
  return Direction::kLocal;
}

}  // namespace

Direction route(const MeshMap& map, NodeId router, NodeId destination) {
  const NodeId last_router = map.router_of(destination);
  return towards(router, router == last_router ? destination : last_router);
}

NodeId exit_node(const MeshMap& map, NodeId destination) {
  const NodeId router = map.router_of(destination);
  return neighbour(router, towards(router, destination));
}

std::vector<Link> mesh_links(const MeshMap& map) {
  std::vector<Link> links;
  const auto add = [&](const LinkEnd& from, const LinkEnd& to) {
    links.push_back({links.size(), from, to});
  };
  for (int y = 1; y <= map.router_rows(); ++y) {
    for (int x = 1; x <= map.router_columns(); ++x) {
      const NodeId router{static_cast<std::uint8_t>(x), static_cast<std::uint8_t>(y)};
      for (std::size_t index = 0; index < kRouterPorts; ++index) {
        const auto port = static_cast<Direction>(index);
        const LinkEnd near{router, NodeKind::kEmpty, true, port};
        const NodeId far = neighbour(router, port);
        if (map.router_of(far) != router) {
          add(near, {far, NodeKind::kEmpty, true, towards(far, router)});
        } else if (map.kind(far) != NodeKind::kEmpty) {
          add(near, {far, map.kind(far)});
          add({far, map.kind(far)}, near);
        }
      }
    }
  }
  return links;
}

}  // namespace ktsim
