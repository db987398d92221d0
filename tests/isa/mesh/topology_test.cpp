// Routes and links.
#include "isa/mesh/topology.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace ktsim {
namespace {

TEST(Route, GoesAlongXAndThenY) {
  const MeshMap map;
  EXPECT_EQ(route(map, {1, 1}, {2, 4}), Direction::kEast);
  EXPECT_EQ(route(map, {2, 1}, {2, 4}), Direction::kSouth);
  EXPECT_EQ(route(map, {2, 2}, {2, 2}), Direction::kLocal);
  // A western edge node is reached by its own row, so the flit does not leave early.
  EXPECT_EQ(route(map, {1, 1}, {0, 3}), Direction::kSouth);
}

TEST(Route, ClampsACoordinateOutsideTheMesh) {
  const MeshMap map;
  EXPECT_EQ(exit_node(map, {0, 0}), (NodeId{0, 1}));
  EXPECT_EQ(exit_node(map, {2, 15}), (NodeId{2, 4}));
  EXPECT_EQ(exit_node(map, {15, 15}), (NodeId{3, 3}));
}

TEST(Links, LeadFromEveryRouterToEveryUnit) {
  const MeshMap map;
  const std::vector<Link> links = mesh_links(map);
  // Seven pairs of routers, ten units and three memory ports, each way.
  ASSERT_EQ(links.size(), 2U * (7 + 10 + 3));
  for (const NodeId from : map.units()) {
    for (const NodeId to : map.units()) {
      LinkEnd at{map.router_of(from), NodeKind::kEmpty, true};
      for (int hops = 0; at.is_router && hops < 4; ++hops) {
        const auto link = std::ranges::find_if(links, [&](const Link& each) {
          return each.from.is_router && each.from.at == at.at &&
                 each.from.port == route(map, at.at, to);
        });
        ASSERT_NE(link, links.end());
        at = link->to;
      }
      EXPECT_TRUE(at.is_unit() && at.at == to) << to_string(from) << " to " << to_string(to);
    }
  }
}

}  // namespace
}  // namespace ktsim
