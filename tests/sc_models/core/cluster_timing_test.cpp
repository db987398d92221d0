// A cluster's latencies, and those of the port that every unit has, as measured on the RTL.
#include "sc_models/core/cluster_timing.h"

#include <gtest/gtest.h>

#include "isa/flit/payloads.h"
#include "tests/sc_models/core/rig.h"
#include "tests/support/instructions.h"

namespace ktsim::test {
namespace {

constexpr NodeId kNode{1, 1};
constexpr ClusterInstruction kNothing{};

struct ClusterRig : UnitRig {
  explicit ClusterRig(const Machine& machine = {.pumped = false}) : UnitRig(machine) {}

  void run() { Rig::run(cluster); }
  void respond(std::uint8_t entry, Cycles cycle) {
    for (std::uint8_t word = 0; word < kEntryWords; ++word) {
      put(FlitType::kReadResponse, {}, cycle, entry, word);
    }
  }
  void ask(int index, Cycles cycle) { put(FlitType::kControl, encode(Control{0, index}), cycle); }

  Bank a{context, {kNode, BankSide::kA}};
  Bank b{context, {kNode, BankSide::kB}};
  ClusterTiming cluster{context, kNode, mesh, {&a, &b}};
};

/// The value of a control register in one cycle, around an instruction that is taken in cycle 14.
std::uint64_t control(int index, Cycles cycle, const ClusterInstruction& instruction = kNothing,
                      const Machine& machine = {.pumped = false}) {
  ClusterRig rig(machine);
  rig.instruct(instruction);
  rig.ask(index, cycle);
  rig.run();
  for (const auto& [flit, at] : rig.mesh.got) {
    if (flit.header.type == FlitType::kControl) return decode<Control>(flit.payload).value;
  }
  ADD_FAILURE() << "no reply";
  return 0;
}

TEST(UnitPort, TakesAndSignalsAnInstructionThroughAFifoEach) {
  for (const int fifo : {1, 3, 6}) {
    ClusterRig rig({.fifo_latency = fifo});
    rig.instruct(kNothing);
    rig.instruct(kNothing);
    rig.run();
    const Cycles t = 10 + fifo + 1;
    EXPECT_EQ(rig.taken, (CycleList{t, t + 3}));
    EXPECT_EQ(rig.done, (CycleList{t + 1, t + 4}));
    EXPECT_EQ(rig.mesh.cycles_of(FlitType::kSignal), (CycleList{t + 2 + fifo, t + 5 + fifo}));
  }
}

TEST(UnitPort, HoldsInstructionsBackWhileItsSignalsCannotLeave) {
  ClusterRig rig({.instruction_queue_depth = 2, .signal_queue_depth = 2});
  rig.mesh.busy_until = 200;
  for (int left = 10; left > 0; --left) rig.instruct(kNothing);
  rig.run();
  // Each queue holds two more than its depth, and one signal is in the outbound register.
  EXPECT_LT(rig.taken.at(4), 200);
  EXPECT_GT(rig.taken.at(5), 200);
  EXPECT_LT(rig.mesh.given.at(8), 200);
  EXPECT_GT(rig.mesh.given.at(9), 200);
  EXPECT_EQ(rig.mesh.got.size(), 10U);
}

TEST(UnitPort, RepliesInTwoCyclesAndLosesARequestWhileItOwesAReply) {
  ClusterRig rig;
  for (const Cycles cycle : {10, 11, 12}) rig.ask(0, cycle);
  rig.run();
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kControl), (CycleList{12, 14}));
}

TEST(UnitPort, StatusIsThatOfTheRequestsOwnCycle) {
  constexpr std::uint64_t kBusy = 1ULL << 63;
  EXPECT_EQ(control(1, 12), 511ULL << 32);
  EXPECT_EQ(control(1, 13), kBusy | 511ULL << 32);
  EXPECT_EQ(control(1, 15), kBusy | 511ULL << 32);
  // The signal is in its FIFO for two cycles in which nothing shows it.
  EXPECT_EQ(control(1, 16), 512ULL << 32);
  EXPECT_EQ(control(1, 18), kBusy | 512ULL << 32);
  EXPECT_EQ(control(1, 19), 512ULL << 32);
}

TEST(UnitPort, CountersIncludeTheCycleInWhichASignalLeaves) {
  EXPECT_EQ(control(2, 15), 2U);
  EXPECT_EQ(control(2, 16), 1ULL << 32 | 3);
  EXPECT_EQ(control(2, 100), 1ULL << 32 | 4);
}

TEST(Cluster, DebugCountsFillCyclesAndAllTheAccumulatorsWork) {
  EXPECT_EQ(control(3, 100, fill(Side::kA, {}, 1)), 100U - 14);
  EXPECT_EQ(control(3, 200, gemm(4, 4, 1)) >> 32, 16U + 31);
  EXPECT_EQ(control(3, 200, drain({}, 4)) >> 32, 4U + 11);
  EXPECT_EQ(control(3, 200, drain({}, 4), {.pumped = true}) >> 32, 4U + 14);
}

TEST(Cluster, AFillRetiresTwoCyclesAfterItsLastEntryIsWritten) {
  ClusterRig rig;
  rig.instruct(fill(Side::kB, {}, 2, 1));
  rig.respond(0, 50);
  rig.respond(1, 80);
  rig.run();
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kReadRequest), CycleList{rig.taken.at(0) + 2});
  ASSERT_EQ(rig.writes.size(), 2U);
  EXPECT_EQ(rig.writes[0].from.count, 53 + 4);
  EXPECT_EQ(rig.writes[1].from.count, 83 + 4);
  EXPECT_EQ(rig.done, CycleList{83 + 4 + 2});
}

TEST(Cluster, AGemmRetiresAsItStartsAndASmallTileIsPaced) {
  for (const auto& [sub_tiles, pace] : {std::pair(1, 5), {2, 3}, {3, 2}, {4, 2}, {5, 1}}) {
    ClusterRig rig;
    rig.instruct(gemm(1, sub_tiles, 3));
    rig.run();
    const Cycles start = rig.taken.at(0) + 1;
    EXPECT_EQ(rig.done, CycleList{start + 3});
    EXPECT_EQ(rig.reads.at(0).from.count, start + 2);
    EXPECT_EQ(rig.reads.back().until.count, start + 2 + (3 * sub_tiles - 1) * pace);
  }
}

TEST(Cluster, TheArrayIdlesBetweenSweepsAndLongerBeforeATinyTile) {
  const auto gap = [](bool pumped, const ClusterInstruction& next) {
    ClusterRig rig({.pumped = pumped});
    rig.instruct(gemm(4, 4, 2));
    rig.instruct(next);
    rig.run();
    return rig.done.at(1) - rig.done.at(0) - (pumped ? 16 : 32);
  };
  EXPECT_EQ(gap(false, gemm(1, 5, 1)), 22);
  EXPECT_EQ(gap(false, gemm(2, 2, 1)), 33);
  EXPECT_EQ(gap(true, gemm(1, 5, 1)), 14);
  EXPECT_EQ(gap(true, gemm(2, 2, 1)), 29);
}

/// When an entry lands that comes for cycle 100, under a sweep of 8 by 8 by 4 over bank 0.
Cycles lands(const Machine& machine, Side side, int bank, int entry) {
  ClusterRig rig(machine);
  ClusterInstruction load = fill(side, {}, 1, bank);
  load.eoff = entry;
  rig.instruct(gemm(8, 8, 4));
  rig.instruct(load);
  rig.respond(static_cast<std::uint8_t>(entry), 93);
  rig.run();
  EXPECT_EQ(rig.reads.at(0).from.count, 17);
  EXPECT_EQ(rig.done.at(1), rig.writes.at(0).from.count + 2);
  return rig.writes.at(0).from.count;
}

Machine single_ported(int rams, Interleave interleave, bool pumped = false) {
  return {.pumped = pumped,
          .l1_rams = rams,
          .l1_interleave = interleave,
          .l1_ports = RamPorts::kSingle};
}

TEST(ClusterRams, AWriteWaitsUntilTheSweepLeavesItsRam) {
  using enum Interleave;
  using enum Side;
  // Issue 64k + 8m + n reads in cycle 17 plus that: entry 4m + k of A and 4n + k of B. In cycle 100
  // k is 1, m is 2 and n is 3.
  constexpr Cycles kSweepEnds = 17 + 256;
  constexpr Cycles kPassEnds = 17 + 128;
  EXPECT_EQ(lands({.pumped = false}, kA, 1, 0), 100);
  EXPECT_EQ(lands(single_ported(1, kLow), kA, 1, 0), kSweepEnds);

  EXPECT_EQ(lands(single_ported(2, kHigh), kA, 1, 0), 100);
  EXPECT_EQ(lands(single_ported(2, kHigh), kA, 0, 200), kSweepEnds);
  EXPECT_EQ(lands(single_ported(4, kHigh), kB, 0, 128), 100);
  EXPECT_EQ(lands(single_ported(4, kHigh), kB, 0, 127), kSweepEnds);

  EXPECT_EQ(lands(single_ported(2, kLow), kA, 1, 2), 100);
  EXPECT_EQ(lands(single_ported(2, kLow), kA, 1, 3), kPassEnds);
  EXPECT_EQ(lands(single_ported(4, kLow), kB, 1, 3), 100);
  EXPECT_EQ(lands(single_ported(4, kLow), kB, 1, 5), kPassEnds);
  // A's entry 9 is read for all eight n, and B's entry 13 once.
  EXPECT_EQ(lands(single_ported(8, kLow), kA, 1, 1), 105);
  EXPECT_EQ(lands(single_ported(8, kLow), kB, 1, 5), 101);
}

TEST(ClusterRams, APumpedPortHasTwoTurnsAndAPairTakesOneOfEachOfItsRams) {
  EXPECT_EQ(lands(single_ported(1, Interleave::kLow, true), Side::kA, 1, 0), 17 + 128);
  EXPECT_EQ(lands(single_ported(2, Interleave::kHigh, true), Side::kA, 0, 99), 17 + 128);
  for (const int entry : {0, 1})
    EXPECT_EQ(lands(single_ported(2, Interleave::kLow, true), Side::kA, 1, entry), 100);
}

TEST(ClusterRams, WhatIsBehindAWaitingWriteBacksUpIntoTheLink) {
  Machine machine = single_ported(1, Interleave::kLow);
  machine.receive_queue_depth = 4;
  ClusterRig rig(machine);
  rig.instruct(gemm(8, 8, 4));
  rig.instruct(fill(Side::kA, {}, 4, 1));
  for (std::uint8_t entry = 0; entry < 4; ++entry) rig.respond(entry, 93);
  rig.run();
  for (std::size_t entry = 0; entry < 4; ++entry)
    EXPECT_EQ(rig.writes.at(entry).from.count, 17 + 256 + kEntryWords * entry);
  // Two instructions, the first entry, and what the queue holds.
  EXPECT_LT(rig.mesh.given.at(2 + 4 + 5), 110);
  EXPECT_GT(rig.mesh.given.at(2 + 4 + 6), 270);
}

TEST(ClusterRams, TwoPortsTellWhatOneWouldCost) {
  ClusterRig rig;
  CycleList waits;
  rig.context.events().subscribe<RamConflict>([&](const RamConflict& event) {
    EXPECT_FALSE(event.stalls);
    waits.push_back(event.wait);
  });
  rig.instruct(gemm(8, 8, 4));
  rig.instruct(fill(Side::kA, {}, 2, 1));
  rig.respond(0, 93);
  rig.respond(1, 293);
  rig.run();
  EXPECT_EQ(waits, CycleList{17 + 256 - 100});
}

TEST(Cluster, ADrainSendsNineFlitsEveryTenCycles) {
  for (const bool pumped : {false, true}) {
    for (const int n : {1, 5, 8, 16, 64}) {
      ClusterRig rig({.pumped = pumped});
      rig.instruct(drain({}, n));
      rig.run();
      const Cycles start = rig.taken.at(0) + 1 + (pumped ? 4 : 0);
      EXPECT_EQ(rig.done, CycleList{start + (n <= 8 ? 18 + 2 * n : 24 + n + 2 * (n / 8))}) << n;
      EXPECT_EQ(std::ssize(rig.mesh.cycles_of(FlitType::kWriteData)), n);
      if (n < 8) continue;
      for (Cycles wanted = start + 24; Cycles at : rig.mesh.cycles_of(FlitType::kWriteRequest)) {
        EXPECT_EQ(at, std::exchange(wanted, wanted + 10)) << n;
      }
    }
  }
}

TEST(Cluster, ADrainWaitsForTheSweepButAnEmittingOneOverlapsIt) {
  const auto first_burst = [](bool fused) {
    ClusterRig rig;
    ClusterInstruction sweep = gemm(4, 4, 2);
    ClusterInstruction out = drain({}, 16);
    sweep.emit = out.fuse = fused;
    rig.instruct(sweep);
    rig.instruct(out);
    rig.run();
    return rig.mesh.cycles_of(FlitType::kWriteRequest).at(0) - (rig.taken.at(0) + 1);
  };
  EXPECT_EQ(first_burst(false), 32 + 33 + 24);
  EXPECT_EQ(first_burst(true), 19 + 16 + 24);
}

TEST(Cluster, AnEmittingSweepStallsWhileItsWordsCannotLeave) {
  ClusterRig rig;
  rig.mesh.busy_until = 1000;
  ClusterInstruction sweep = gemm(16, 16, 2);
  sweep.emit = true;
  rig.instruct(sweep);
  rig.run();
  EXPECT_GT(rig.reads.back().until.count, 1000);
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteData).size(), 256U);
}

}  // namespace
}  // namespace ktsim::test
