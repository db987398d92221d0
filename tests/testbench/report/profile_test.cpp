// Where the time went, and what saturated, against numbers derived by hand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {
namespace {

UnitProfile unit_of(const Program& program, NodeId node) {
  const Report report = run(program).report;
  EXPECT_EQ(report.outcome(), Outcome::kOk) << problems_text(report);
  return *std::ranges::find(report.profile->units, node, &UnitProfile::node);
}

/// Two by five sub-tiles over three blocks, from bank 1.
Program product() {
  Program program;
  return program.send(kCluster, {fill(Side::kA, program.random_entries(6), 6, 1),
                                 fill(Side::kB, program.random_entries(15), 15, 1),
                                 gemm(2, 5, 3, 1), drain(program.output(10), 10)});
}

TEST(Profile, EachUnitsCyclesAddUpToTheTotal) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Care care = seed < 20 ? Care::kHazardFree : Care::kReckless;
    const Report report = run(random_program(seed, care)).report;
    for (const UnitProfile& unit : report.profile->units) {
      EXPECT_THAT(unit.cycles, testing::Each(testing::Ge(0))) << seed;
      EXPECT_EQ(std::reduce(unit.cycles.begin(), unit.cycles.end()), report.cycles()) << seed;
    }
  }
}

TEST(Profile, CountsTheFlitsOfEachLink) {
  const Report report = run(product()).report;
  std::map<std::string, std::int64_t> flits;
  for (const LinkProfile& each : report.profile->links) {
    flits[to_string(each.link.from) + " to " + to_string(each.link.to)] = each.flits;
  }
  // Instructions, entries of four words and write acknowledgements.
  constexpr int kInbound = 4 + 21 * 4 + 2;
  // Signals, read requests, burst descriptors and words.
  constexpr int kOutbound = 4 + 2 + 2 + 10;
  const std::map<std::string, std::int64_t> wanted{{"memory port (0,1) to router (1,1)", kInbound},
                                                   {"router (1,1) to cluster (1,1)", kInbound},
                                                   {"cluster (1,1) to router (1,1)", kOutbound},
                                                   {"router (1,1) to memory port (0,1)", kOutbound},
                                                   {"router (1,1) to vector core (1,0)", 0},
                                                   {"vector core (1,0) to router (1,1)", 0}};
  EXPECT_EQ(flits, wanted);
}

TEST(Profile, CountsBankAccessesMacsAndBytes) {
  const Report report = run(product()).report;
  const Profile& profile = *report.profile;
  std::vector<std::pair<std::int64_t, std::int64_t>> banks;
  banks.reserve(profile.banks.size());
  for (const BankProfile& bank : profile.banks) banks.emplace_back(bank.reads, bank.writes);
  // The vector core's L1, and then A0, A1, B0 and B1.
  EXPECT_EQ(banks, (decltype(banks){{0, 0}, {0, 0}, {30, 6}, {0, 0}, {30, 15}}));
  EXPECT_EQ(profile.macs, 8 * 20 * 96);
  EXPECT_EQ(profile.bytes_read, 21 * 256);
  EXPECT_EQ(profile.bytes_written, 10 * 32);
  EXPECT_THAT(bottleneck_text(report), testing::HasSubstr("memory latency"));
}

TEST(Profile, ASlowerDramAddsItsLatencyToTheMemoryStallOnceAnEntry) {
  Program slow = product();
  slow.machine().dram_read_latency += 10;
  EXPECT_EQ(unit_of(slow, kCluster)[Use::kMemory] - unit_of(product(), kCluster)[Use::kMemory],
            21 * 10);
  const UnitProfile unused = unit_of(slow, kCore);
  EXPECT_EQ(unused[Use::kIdle], run(slow).report.cycles());
}

TEST(Profile, AWaitForAnOperandOrForTheLanesIsADependency) {
  const auto stalled = [](int operand) {
    const Kernel kernel{alu(VectorOp::kMov, 1, 0), alu(VectorOp::kMov, 2, operand),
                        vsetmode(Mode::kFlat), kVhalt};
    return unit_of(Program().launch(kCore, kernel), kCore)[Use::kDependency];
  };
  EXPECT_EQ(stalled(0), 74);
  EXPECT_EQ(stalled(1), 74 + 12);
}

TEST(Profile, AUnitBetweenInstructionsWaitsForDispatchOrForCredit) {
  const auto unit = [](int credit, int instructions) {
    Program program;
    program.seed_credit(credit);
    while (instructions-- > 0) program.send(kCore, VectorCommand{});
    return unit_of(program, kCore);
  };
  // A flit comes every five cycles, and takes three.
  EXPECT_EQ(unit(512, 10)[Use::kBusy], 30);
  EXPECT_EQ(unit(512, 11)[Use::kDispatch] - unit(512, 10)[Use::kDispatch], 2);
  EXPECT_EQ(unit(512, 10)[Use::kCredit], 0);
  EXPECT_GT(unit(1, 10)[Use::kCredit], 9 * 10);
}

TEST(Profile, ADrainThatAPeerHoldsUpWaitsForTheLink) {
  constexpr NodeId kPeer{2, 1};
  Program program("2x2");
  program.machine().router_queue_depth = program.machine().receive_queue_depth = 4;
  program.send(kPeer, gemm(16, 16, 8));
  program.send(kCluster, drain_to_node(kPeer, kBufferTile, 32, kAgent)).expect_acks(kPeer, 8);
  const UnitProfile sender = unit_of(program, kCluster);
  EXPECT_GT(sender[Use::kLink], 16 * 16 * 7);
  EXPECT_EQ(sender[Use::kMemory], 0);
}

TEST(Profile, AnArrayThatSweepsIsBusyWhileTheInterlockHoldsAFill) {
  Program program;
  ClusterInstruction last_entry = fill(Side::kA, {}, 1);
  last_entry.eoff = 255;
  program.send(kCluster, {gemm(32, 32, 8), last_entry});
  EXPECT_EQ(unit_of(program, kCluster)[Use::kBank], 0);
  program.machine().l1_interlock = true;
  const UnitProfile cluster = unit_of(program, kCluster);
  EXPECT_GE(cluster[Use::kBusy], 32 * 32 * 8);
  EXPECT_LT(cluster[Use::kBank], 3);
}

TEST(Saturation, IsCountedAndPlacedInBothModes) {
  Program program;
  const Address large = program.constant_fp16(kFp16EntryWords, 0x6000);
  const Address out = program.output(1);
  program.send(kCluster,
               {fill(Side::kA, large, 1), fill(Side::kB, large, 1), gemm(1, 1, 1), drain(out, 1)});
  for (const Timing timing : kBothModes) {
    const Replay replay = run(program, {.timing = timing});
    EXPECT_THAT(replay.fp16(), testing::Each(0x7BFF));
    EXPECT_EQ(replay.report.saturated, 16);
    EXPECT_EQ(replay.report.saturations.at(0).site.address, out);
  }
}

}  // namespace
}  // namespace ktsim::test
