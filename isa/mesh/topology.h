// How a map's nodes are wired together, and the route that a flit takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/flit/link.h"
#include "isa/machine/mesh_map.h"

namespace ktsim {

/// The port by which the router at `router` sends a flit for `destination` on: x first, then y.
Direction route(const MeshMap& map, NodeId router, NodeId destination);

/// The node at which a flit for `destination` leaves the mesh. Coordinates outside it are clamped.
NodeId exit_node(const MeshMap& map, NodeId destination);

/// Every link that has something at both ends. A router port without one swallows what it sends.
std::vector<Link> mesh_links(const MeshMap& map);

}  // namespace ktsim
