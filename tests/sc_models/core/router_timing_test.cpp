// A router's latency, arbitration and back-pressure.
#include "sc_models/core/router_timing.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/sc_models/core/rig.h"

namespace ktsim::test {
namespace {

using enum Direction;

constexpr NodeId kHere{1, 2};
constexpr NodeId kEastward{2, 2};

struct RouterRig : Rig {
  explicit RouterRig(const Machine& machine = {})
      : Rig(machine), router(context, kHere, {&ends[0], &ends[1], &ends[2], &ends[3], &ends[4]}) {}

  FarEnd& at(Direction port) { return ends[static_cast<std::size_t>(port)]; }

  /// Each flit's `txn` is its input, and its payload its number there.
  void stream(Direction from, NodeId to, int flits, Cycles cycle) {
    for (std::uint64_t index = 0; index < static_cast<std::uint64_t>(flits); ++index) {
      at(from).put({{to, {}, FlitType::kData, static_cast<std::uint8_t>(from)}, {{index}}}, cycle);
    }
  }

  RouterTiming router;
};

TEST(Router, PassesAFlitACycleInTheFifoLatencyPlusTwo) {
  for (const int latency : {1, 3, 6}) {
    RouterRig rig({.fifo_latency = latency});
    rig.stream(Direction::kWest, kEastward, 3, 10);
    rig.stream(Direction::kNorth, kHere, 3, 10);
    rig.run(rig.router);
    const CycleList wanted{12 + latency, 13 + latency, 14 + latency};
    EXPECT_EQ(rig.at(kEast).cycles_of(FlitType::kData), wanted);
    EXPECT_EQ(rig.at(kLocal).cycles_of(FlitType::kData), wanted);
  }
}

TEST(Router, PriorityTurnsWithTheCycleNumber) {
  for (Cycles cycle = 10; cycle < 20; ++cycle) {
    RouterRig rig;
    for (const Direction from : {kNorth, kEast, kSouth, kWest, kLocal}) {
      rig.stream(from, kHere, 1, cycle);
    }
    rig.run(rig.router);
    ASSERT_EQ(rig.at(kLocal).got.size(), 5U);
    // A flit is on the link in the cycle after its grant.
    for (const auto& [flit, out] : rig.at(kLocal).got) EXPECT_EQ(flit.header.txn, (out - 1) % 5);
  }
}

TEST(Router, OfTwoBusyNeighbouringInputsTheEarlierWinsFourCyclesInFive) {
  RouterRig rig;
  rig.stream(kNorth, kHere, 100, 10);
  rig.stream(kEast, kHere, 100, 10);
  rig.run(rig.router);
  const auto& got = rig.at(kLocal).got;
  ASSERT_EQ(got.size(), 200U);
  EXPECT_EQ(std::count_if(got.begin(), got.begin() + 100,
                          [](const auto& each) { return each.first.header.txn == 0; }),
            80);
}

TEST(Router, AFullInputPushesBackAndLosesNothing) {
  RouterRig rig({.router_queue_depth = 4});
  rig.at(kEast).busy_until = 100;
  rig.stream(kWest, kEastward, 20, 10);
  rig.run(rig.router);
  // The FIFO with its two output stages, the holding register and the output register.
  constexpr std::size_t kHeld = 4 + 2 + 1 + 1;
  EXPECT_EQ(rig.at(kWest).given.at(kHeld - 1), 17);
  EXPECT_EQ(rig.at(kWest).given.at(kHeld), 101);
  ASSERT_EQ(rig.at(kEast).got.size(), 20U);
  for (std::uint64_t index = 0; const auto& [flit, cycle] : rig.at(kEast).got) {
    EXPECT_EQ(cycle, static_cast<Cycles>(100 + index));
    EXPECT_EQ(flit.payload.limbs[0], index++);
  }
}

TEST(Router, ABlockedHeadHoldsUpItsOwnInputAlone) {
  RouterRig rig;
  rig.at(kEast).busy_until = 100;
  rig.stream(kWest, kEastward, 2, 10);
  rig.stream(kWest, kHere, 1, 10);
  rig.stream(kNorth, kHere, 1, 30);
  rig.run(rig.router);
  EXPECT_EQ(rig.at(kLocal).cycles_of(FlitType::kData), (CycleList{35, 102}));
}

TEST(Router, AnEmptyPortSwallowsFlitsAndAnIdleRouterNeverWakes) {
  Rig rig;
  RouterTiming router(rig.context, kHere, {&rig.ends[0]});
  for (int left = 600; left > 0; --left) rig.ends[0].put({{kEastward}, {}}, 10);
  rig.run(router);
  EXPECT_EQ(rig.ends[0].given.back(), 609);
  EXPECT_FALSE(is_known(router.next_wake()));
}

}  // namespace
}  // namespace ktsim::test
