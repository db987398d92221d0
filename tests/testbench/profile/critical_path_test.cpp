// The critical path, against what follows from each program by hand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testbench/assembly/assembler.h"
#include "testbench/report/breakdown.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"

namespace ktsim::test {
namespace {

Report timed_report(const std::string& text) {
  return run(assemble("tensor a shape=65536 fill=1\n" + text, "p.kasm").capture).report;
}

Path path_of(const std::string& round) {
  return timed_report("round\n" + round + "\nend").cost().path;
}

void expect_sums(const Report& report) {
  for (const RoundReport& round : report.rounds) {
    EXPECT_THAT(round.cost.path.cycles, testing::Each(testing::Ge(0)));
    EXPECT_EQ(round.cost.cycles(), round.cycles);
  }
  const Breakdown breakdown(report);
  for (const auto* rows : {&breakdown.regions, &breakdown.kernels, &breakdown.lines}) {
    Cycles sum = 0;
    for (const CostRow& row : *rows) sum += row.cost.cycles();
    EXPECT_EQ(sum, report.cycles());
  }
  for (const Advice& advice : report.advice) EXPECT_LT(advice.cycles_saved, report.cycles());
}

TEST(CriticalPath, AddsUpOnRecordingsAndRandomPrograms) {
  for (const auto& all : {recordings(), card_recordings()}) {
    for (const Recording& each : all) {
      if (!each.directory.string().starts_with(KTSIM_SOURCE_DIR)) continue;
      SCOPED_TRACE(each.name);
      expect_sums(run(load_capture(each.directory), {.hazards = {.check = false}}).report);
    }
  }
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    expect_sums(run(random_program(seed, Care::kReckless), {.hazards = {.check = false}}).report);
  }
}

TEST(CriticalPath, GoesThroughTheUnitThatEndsLast) {
  const std::string sweep = "kick (1,3)\nGEMM gm=64 gn=64 nk=2\nDRAIN addr=a n=1\n";
  const Path short_fill = path_of(sweep + "kick (1,1)\nFILL addr=a n=10");
  EXPECT_NEAR(short_fill[Cause::kCompute], 64 * 64, 40);
  EXPECT_LT(short_fill[Cause::kMemory], 40);
  const Path long_fill = path_of(sweep + "kick (1,1)\nFILL addr=a n=200");
  EXPECT_LT(long_fill[Cause::kCompute], 40);
  EXPECT_GT(long_fill[Cause::kMemory], 200 * 38);
}

TEST(CriticalPath, AnAwaitPutsBothUnitsOnIt) {
  const Path path = path_of(
      "kick (1,3)\nGEMM gm=64 gn=64 nk=2\nDRAIN addr=a n=1\nawait (1,3)\n"
      "kick (1,1)\nFILL addr=a n=10");
  EXPECT_NEAR(path[Cause::kCompute], 64 * 64, 40);
  EXPECT_GT(path[Cause::kMemory], 10 * 38);
  EXPECT_LT(path[Cause::kHost], 150);
}

TEST(CriticalPath, OfASweepAndTheFillsBesideItOnlyTheLongerCounts) {
  const auto beside = [](int entries) {
    const std::string fill = "FILL fbank=1 addr=a n=" + std::to_string(entries) + "\n";
    return path_of("kick (1,1)\nGEMM gm=64 gn=64 nk=2\n" + fill + fill + "DRAIN addr=a n=1");
  };
  EXPECT_NEAR(beside(10)[Cause::kCompute], 64 * 64, 40);
  EXPECT_LT(beside(10)[Cause::kMemory], 40);
  EXPECT_LT(beside(80)[Cause::kCompute], 40);
}

TEST(CriticalPath, AReadBehindAnothersIsThePortsDoing) {
  const Cycles alone = path_of("kick (2,1)\nFILL addr=a n=100")[Cause::kMemory];
  const Path shared = path_of("kick (1,1)\nFILL addr=a n=100\nkick (2,1)\nFILL addr=a n=100");
  EXPECT_NEAR(shared[Cause::kMemory], alone, 10);
  EXPECT_NEAR(shared[Cause::kPort], alone, 100);
}

TEST(CriticalPath, ShortInstructionsWaitForTheAgentOrForCredit) {
  const std::string words = "kick (1,0)\nfor i in 0..100\nIMEM addr=i\nend";
  EXPECT_EQ(path_of(words)[Cause::kDispatch], 100 * 5);
  EXPECT_EQ(path_of(words)[Cause::kCredit], 0);
  EXPECT_GT(path_of("seed 1\n" + words)[Cause::kCredit], 99 * 5);
}

TEST(CriticalPath, TheBottleneckCountsIdleUnits) {
  const std::string fill = "FILL addr=a n=50\n";
  const Report lone = timed_report("round\nkick (1,1)\n" + fill + "end");
  EXPECT_THAT(bottleneck_text(lone), testing::StartsWith("The bottleneck is idle units: 100.0%"));
  const Report both = timed_report("round\nkick (1,1)\n" + fill + "kick (1,2)\n" + fill + "end");
  EXPECT_THAT(bottleneck_text(both), testing::StartsWith("The bottleneck is memory latency"));
  EXPECT_EQ(both.cost().mean_units(), 2);
  EXPECT_EQ(both.cost().bytes_read, 2 * 50 * 256);
  EXPECT_EQ(both.cost().bytes_sent, 2 * 65536);
  EXPECT_EQ(staging_cycles(both, both.cost()), 2 * 5 * 8);
}

}  // namespace
}  // namespace ktsim::test
