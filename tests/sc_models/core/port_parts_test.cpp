// The cycles of a clock crossing and of an L2 adapter, each alone between two far ends.
#include <gmock/gmock.h>

#include "sc_models/core/crossing_timing.h"
#include "sc_models/core/l2_timing.h"
#include "tests/sc_models/core/rig.h"

namespace ktsim::test {
namespace {

using enum FlitType;
using testing::ElementsAre;

constexpr NodeId kPort{0, 1};
constexpr NodeId kUnit{1, 1};
constexpr Address kWindow{0xF000'0000};

Flit inbound(FlitType type, const Word& payload = {}) { return {{kUnit, kPort, type}, payload}; }
Flit outbound(FlitType type, const Word& payload = {}) { return {{kPort, kUnit, type}, payload}; }

struct PortRig : Rig {
  using Rig::Rig;

  FarEnd& mesh = ends[L2Timing::kMeshSide];
  FarEnd& node = ends[L2Timing::kNodeSide];
};

/// A crossing on one clock, as one part with the rig's two ports.
struct BothSides final : Part {
  BothSides(PortRig& rig, bool drops_acks)
      : sides{CrossingTiming(rig.context, Domain::kMesh, rig.mesh, drops_acks),
              CrossingTiming(rig.context, Domain::kCluster, rig.node)} {
    sides[0].face(sides[1], [] {});
    sides[1].face(sides[0], [] {});
  }

  Cycle offer(std::size_t port, const Flit& flit, Cycle cycle) override {
    return sides[port].offer(0, flit, cycle);
  }
  void accepted(std::size_t port, Cycle cycle) override { sides[port].accepted(0, cycle); }
  void advance(Cycle now) override {
    for (CrossingTiming& side : sides) side.advance(now);
  }
  [[nodiscard]] Cycle next_wake() const override {
    return std::min(sides[0].next_wake(), sides[1].next_wake());
  }

  std::array<CrossingTiming, 2> sides;
};

TEST(Crossing, TakesItsFifosLatencyEachWay) {
  for (const int latency : {1, 3, 6}) {
    PortRig rig({.async_fifo_latency = latency});
    BothSides crossing(rig, false);
    for (int flit = 0; flit < 40; ++flit) rig.mesh.put(inbound(kData), 10);
    rig.node.put(outbound(kSignal), 20);
    rig.run(crossing);
    EXPECT_EQ(rig.node.got.front().second, 10 + latency);
    EXPECT_EQ(rig.node.got.back().second, 49 + latency);
    EXPECT_THAT(rig.mesh.cycles_of(kSignal), ElementsAre(20 + latency));
  }
}

TEST(Crossing, HoldsOneMoreThanItsDepthAndTellsOfRoomLate) {
  PortRig rig({.crossing_depth = 4});
  BothSides crossing(rig, false);
  rig.mesh.busy_until = 100;
  for (int flit = 0; flit < 7; ++flit) rig.node.put(outbound(kData), 10);
  rig.run(crossing, 50);
  EXPECT_TRUE(crossing.sides[0].is_blocked());
  rig.run(crossing);
  EXPECT_FALSE(crossing.sides[0].is_blocked());
  EXPECT_THAT(rig.node.given, ElementsAre(10, 11, 12, 13, 14, 103, 104));
  EXPECT_THAT(rig.mesh.cycles_of(kData), ElementsAre(100, 101, 102, 103, 104, 106, 107));
}

TEST(Crossing, LeavesGapsIfShorterThanItsPointersRoundTrip) {
  PortRig rig({.crossing_depth = 2});
  BothSides crossing(rig, false);
  for (int flit = 0; flit < 7; ++flit) rig.mesh.put(inbound(kData), 10);
  rig.run(crossing);
  EXPECT_THAT(rig.node.cycles_of(kData), ElementsAre(13, 14, 15, 19, 20, 21, 25));
}

TEST(Crossing, AClustersDropsAcknowledgementsEvenWhenFull) {
  PortRig rig({.crossing_depth = 2});
  BothSides crossing(rig, true);
  rig.node.busy_until = 100;
  for (const FlitType type : {kData, kData, kData, kWriteAck}) rig.mesh.put(inbound(type), 10);
  rig.run(crossing);
  EXPECT_THAT(rig.mesh.given, ElementsAre(10, 11, 12, 13));
  EXPECT_EQ(rig.node.got.size(), 3U);
}

class Adapter : public testing::Test, protected PortRig {
 protected:
  void control(int index, std::uint64_t value, Cycles cycle) {
    mesh.put(inbound(kControl, encode(Control{Control::kWrite, index, value})), cycle);
  }
  void read(const ReadRequest& request, Cycles cycle) {
    node.put(outbound(kReadRequest, encode(request)), cycle);
  }

  L2Timing l2_{context.machine(), NodeKind::kCluster, mesh, node};
};

TEST_F(Adapter, AddsACycleOutboundAndNoneInbound) {
  for (int flit = 0; flit < 3; ++flit) {
    mesh.put(inbound(kData), 10);
    read({.addr = kWindow}, 10);
  }
  run(l2_);
  EXPECT_THAT(node.cycles_of(kData), ElementsAre(10, 11, 12));
  EXPECT_THAT(mesh.cycles_of(kReadRequest), ElementsAre(11, 12, 13));
}

TEST_F(Adapter, HoldsOneFlitOutboundAndNoneInbound) {
  mesh.busy_until = node.busy_until = 100;
  for (int flit = 0; flit < 3; ++flit) {
    mesh.put(inbound(kData), 10);
    node.put(outbound(kData), 10);
  }
  run(l2_);
  EXPECT_THAT(node.given, ElementsAre(10, 100, 101));
  EXPECT_THAT(mesh.given, ElementsAre(100, 101, 102));
}

TEST_F(Adapter, RepliesInTheNextCycleAndAppliesAWriteFromThen) {
  control(kL2Enable, 1, 10);
  control(kL2Counters, 0, 10);
  read({.addr = kWindow}, 10);
  read({.addr = kWindow}, 10);
  run(l2_);
  EXPECT_THAT(mesh.given, ElementsAre(10, 12));
  EXPECT_THAT(mesh.cycles_of(kControl), ElementsAre(11, 13));
  EXPECT_THAT(mesh.cycles_of(kReadRequest), ElementsAre(12));
  EXPECT_THAT(node.cycles_of(kReadResponse), testing::SizeIs(1));
  EXPECT_EQ(node.got.size(), 1U);
}

TEST_F(Adapter, AnswersAheadOfTheMeshAtAWordACycle) {
  control(kL2Enable, 1, 5);
  node.put(outbound(kWriteRequest, encode(WriteRequest{kWindow + 32, 1})), 10);
  node.put(outbound(kWriteData, {{7}}), 10);
  node.put(outbound(kWriteData, {{8}}), 10);
  read({.addr = kWindow, .stream = true, .count = 2, .entry_words = 2}, 30);
  read({.addr = kWindow + 64}, 30);
  mesh.put(inbound(kData), 39);
  run(l2_);
  // The register, three stages and the queue. A read spends a cycle more on being taken.
  EXPECT_THAT(node.cycles_of(kWriteAck), ElementsAre(12 + 1 + 3 + 3));
  EXPECT_THAT(node.cycles_of(kReadResponse), ElementsAre(38, 39, 40, 41, 43));
  EXPECT_THAT(node.cycles_of(kData), ElementsAre(42));
  EXPECT_EQ(node.got.at(3).first, (Flit{{kUnit, kPort, kReadResponse, 1, false, 0}, {{8}}}));
  EXPECT_EQ(node.got.at(2).first, (Flit{{kUnit, kPort, kReadResponse, 0, true, 1}, {{7}}}));
  EXPECT_EQ(node.got.back().first.payload, Word{{8}});
  EXPECT_EQ(mesh.got.size(), 1U);
}

TEST_F(Adapter, ReadsThirteenWordsAheadOfABusyUnit) {
  control(kL2Enable, 1, 5);
  node.busy_until = 200;
  read({.addr = kWindow, .len = 19}, 10);
  control(kL2Counters, 0, 100);
  run(l2_);
  EXPECT_EQ(decode<Control>(mesh.got.back().first.payload).value, std::uint64_t{13} << 32);
  ASSERT_EQ(node.got.size(), 20U);
  EXPECT_EQ(node.got.back().second, 219);
}

TEST_F(Adapter, ForwardsWhatItCannotServeWhole) {
  control(kL2Enable, 1, 5);
  const Address top = kWindow + (kL2Bytes - kWordBytes);
  read({.addr = kWindow, .quantise = true, .stream = true, .count = 1}, 10);
  read({.addr = kWindow, .stream = true, .count = 1, .npeer = 1}, 10);
  read({.addr = kWindow, .stream = true}, 10);
  read({.addr = top}, 10);
  read({.addr = {top.value - 3 * kWordBytes}, .stream = true, .count = 1, .entry_words = 3}, 10);
  read({.addr = top + kWordBytes}, 10);
  read({.addr = {top.value - kWordBytes}}, 10);
  control(kL2Counters, 0, 100);
  run(l2_);
  EXPECT_EQ(mesh.cycles_of(kReadRequest).size(), 6U);
  EXPECT_EQ(decode<Control>(mesh.got.back().first.payload).value, std::uint64_t{1} << 32 | 5);
}

TEST_F(Adapter, ADescriptorWithinAWriteBlocksTheLinkForGood) {
  for (const FlitType type : {kWriteRequest, kWriteRequest, kWriteData})
    node.put(outbound(type), 10);
  run(l2_);
  EXPECT_EQ(mesh.got.size(), 1U);
  EXPECT_TRUE(l2_.blocks_node());
}

}  // namespace
}  // namespace ktsim::test
