// Mesh maps: the text forms, the geometry and the refusals.
#include "isa/machine/mesh_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "isa/base/error.h"

namespace ktsim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string repeat(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string blank_map(int columns, int rows) {
  return repeat("xxx ", columns) + "\nmag " + repeat("mat ", columns - 1) + "\n" +
         repeat(repeat("xxx ", columns) + "\n", rows - 2);
}

TEST(MeshMap, DefaultsToSixClustersAndFourCores) {
  const MeshMap map;
  EXPECT_EQ(map.router_columns(), 2);
  EXPECT_EQ(map.router_rows(), 3);
  EXPECT_EQ(map.units().size(), 10U);
  EXPECT_EQ(map.units().front(), (NodeId{1, 0}));
  EXPECT_THAT(map.memory_ports(), ElementsAre(NodeId{0, 1}, NodeId{0, 2}, NodeId{0, 3}));
  EXPECT_EQ(map.agent(), (NodeId{0, 1}));
  EXPECT_EQ(to_string(map.kind({2, 3})), "cluster");
  EXPECT_EQ(to_string(map.kind({2, 4})), "vector core");
  EXPECT_EQ(to_string(map.kind({0, 2})), "memory port");
  EXPECT_EQ(to_string(map.kind({3, 1})), "empty node");
  EXPECT_EQ(map.kind({4, 0}), NodeKind::kEmpty);
  EXPECT_EQ(map.kind({15, 15}), NodeKind::kEmpty);
}

TEST(MeshMap, ClampsACoordinateToItsRouter) {
  const MeshMap map;
  EXPECT_EQ(map.router_of({0, 2}), (NodeId{1, 2}));
  EXPECT_EQ(map.router_of({2, 0}), (NodeId{2, 1}));
  EXPECT_EQ(map.router_of({15, 15}), (NodeId{2, 3}));
}

TEST(MeshMap, AUnitUsesTheNearestPortAndTheFirstOnATie) {
  EXPECT_EQ(MeshMap().memory_port_of({2, 0}), (NodeId{0, 1}));
  EXPECT_EQ(MeshMap().memory_port_of({2, 2}), (NodeId{0, 2}));
  EXPECT_EQ(MeshMap().memory_port_of({1, 4}), (NodeId{0, 3}));
  const auto map = MeshMap::parse("xxx nul nul nul xxx\nmag mat mat mat mag\nxxx nul nul nul xxx");
  EXPECT_EQ(map.memory_port_of({2, 1}), (NodeId{0, 1}));
  EXPECT_EQ(map.memory_port_of({3, 1}), (NodeId{4, 1}));
}

TEST(MeshMap, IgnoresCommentsSeparatorsAndCase) {
  const auto map =
      MeshMap::parse("# top\r\n\r\n...-VEC-xxx\r\n\tmag\tMat\u00A0 xxx # row\r\nxxx nul ...");
  EXPECT_THAT(map.rows(), ElementsAre("xxx vec xxx", "mag mat nul", "xxx nul xxx"));
}

TEST(MeshMap, ACarriageReturnAloneEndsALine) {
  EXPECT_THAT(MeshMap::parse("# top\rxxx vec xxx\rmag mat nul\rxxx nul xxx\r\n").rows(),
              ElementsAre("xxx vec xxx", "mag mat nul", "xxx nul xxx"));
}

TEST(MeshMap, ReadsItsOwnRowsBack) {
  std::string text;
  for (const std::string& row : MeshMap().rows()) text += row + "\n";
  EXPECT_EQ(MeshMap::parse(text), MeshMap());
}

TEST(MeshMap, TakesEveryCoordinateThatFitsFourBits) {
  const auto map = MeshMap::parse(blank_map(16, 16));
  EXPECT_EQ(map.router_rows(), 14);
  EXPECT_EQ(map.units().back(), (NodeId{15, 1}));
}

TEST(MeshMap, RefusesWithTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "at least 3 rows"},
      {"xxx xxx\nmag mat\nxxx xxx", "3 columns"},
      {"xxx vec xxx\n\nmag cpu nul\nxxx nul xxx", "line 3: unknown token 'cpu'"},
      {"xxx vec xxx\nmag mgr acu\nxxx nul xxx", "line 2: 'mgr' is half of the older"},
      {"xxx vec xxx\nmag mat\nxxx nul xxx", "line 2: 2 tokens, but line 1 has 3"},
      {"xxx vec xxx\nmag mat nul\nxxx nul nul", "line 3: 'nul' at (2,2) is in a corner"},
      {"xxx vec xxx\nnul mat nul\nxxx nul xxx", "no memory port"},
      {"xxx vec xxx\nnul mag nul\nxxx nul xxx", "'mag' at (1,1) is inside"},
      {"xxx mag mag xxx\nmag mat mat mag\nxxx mag nul xxx", "'mag' at (1,2) is one too many"},
      {blank_map(17, 3), "line 1: more than 16 columns"},
      {blank_map(3, 17), "line 17: more than 16 rows"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { MeshMap::parse(bad.first); },
                ThrowsMessage<InputError>(HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace ktsim
