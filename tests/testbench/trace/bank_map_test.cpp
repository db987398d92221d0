// The bank map: what its history records, and what the picture shows.
#include "testbench/trace/bank_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/base/error.h"
#include "isa/cluster/sweep.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/sweep/buffered_matmul.h"

namespace ktsim::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr BankId kBankA{kCluster, BankSide::kA, 0};

void fill_at(const Context& context, std::int64_t cycle, int entry) {
  context.emit(BankAccessed{kBankA, true, BankAccess::one({cycle}, entry, BankUse::kFill, {})});
}

std::vector<std::size_t> marked_bins(const BankHistory& history, BankId bank, std::size_t entry) {
  std::vector<std::size_t> bins;
  for (std::size_t bin = 0; bin < BankHistory::kBins; ++bin) {
    if (history.banks().at(bank).entries.at(entry)[bin] != 0) bins.push_back(bin);
  }
  return bins;
}

std::string picture_of(const Capture& capture, Timing timing = Timing::kTimed) {
  const Sandbox sandbox;
  run(capture, {.timing = timing, .traces = {sandbox.path("map.svg")}});
  return sandbox.read("map.svg");
}

TEST(BankHistory, ASweepReadsEachEntryInItsOwnCycles) {
  Context context({.pumped = false});
  const TraceScope scope(context, {});
  const BankHistory history(context, scope);
  context.emit(RoundBegan{{1000}});
  const Sweep sweep(context, gemm(2, 3, 2, 1));
  context.emit(SweepComputed{{1010}, {.node = kCluster}, sweep, 0, 4});
  context.emit(SweepComputed{{1100}, {.node = kCluster}, sweep, 4, sweep.issues()});
  EXPECT_THAT(marked_bins(history, {kCluster, BankSide::kA, 1}, 2), ElementsAre(13, 100, 101));
  EXPECT_THAT(marked_bins(history, {kCluster, BankSide::kB, 1}, 1), ElementsAre(102, 105));
}

TEST(BankHistory, RoundsLieEndToEndInBinsThatGrow) {
  Context context;
  const TraceScope scope(context, {});
  const BankHistory history(context, scope);
  context.emit(RoundBegan{{100}});
  fill_at(context, 140, 1);
  context.emit(RoundEnded{{200}});
  context.emit(RoundBegan{{9000}, 1});
  fill_at(context, 9004, 1);
  EXPECT_THAT(marked_bins(history, kBankA, 1), ElementsAre(40, 104));
  fill_at(context, 9000 + 3900, 1);
  EXPECT_EQ(history.bin_cycles(), 4);
  EXPECT_THAT(marked_bins(history, kBankA, 1), ElementsAre(10, 26, 1000));
  EXPECT_THAT(marked_bins(history, kBankA, 0), IsEmpty());
}

TEST(BankMap, DrawsABlockAsOneRectangleAndCountsCollisions) {
  const Sandbox sandbox;
  Context context;
  const TraceScope scope(context, {});
  BankMap map(sandbox.path("map.svg"), context, scope);
  context.emit(RoundBegan{});
  for (int entry = 2; entry < 5; ++entry) {
    for (int cycle = 10; cycle < 14; ++cycle) fill_at(context, cycle, entry);
  }
  context.emit(BankCollision{{12}, kBankA, 3});
  map.finish({});
  EXPECT_THAT(sandbox.read("map.svg"),
              AllOf(HasSubstr(R"(d="M10 2h4v3h-4z")"), HasSubstr(R"(d="M12 3h1v1h-1z")"),
                    HasSubstr(">1 collision<")));
}

TEST(BankMap, NoiseIsDrawnInLongerBins) {
  const Sandbox sandbox;
  Context context;
  const TraceScope scope(context, {});
  BankMap map(sandbox.path("map.svg"), context, scope);
  context.emit(RoundBegan{});
  for (int entry = 0; entry < 128; ++entry) {
    for (int cycle = 0; cycle < 1024; ++cycle) {
      const BankUse use = (entry + cycle) % 2 == 0 ? BankUse::kFill : BankUse::kBurst;
      context.emit(BankAccessed{kBankA, true, BankAccess::one({cycle}, entry, use, {})});
    }
  }
  map.finish({});
  const std::string svg = sandbox.read("map.svg");
  EXPECT_LT(svg.size(), 1U << 20);
  EXPECT_THAT(svg, HasSubstr("in bins of 2."));
}

TEST(BankMap, ShowsTheUnitsAndBanksThatAreUsed) {
  EXPECT_THAT(picture_of(buffered_matmul(1)),
              AllOf(HasSubstr("cluster (1,1)"), HasSubstr(R"(class="fill")"),
                    HasSubstr(R"(class="sweep")"), HasSubstr(R"(class="collision")"),
                    HasSubstr(">unused<"), Not(HasSubstr("vector core"))));
  EXPECT_THAT(picture_of(buffered_matmul(2)),
              AllOf(Not(HasSubstr(">unused<")), Not(HasSubstr(R"(class="collision")"))));
  EXPECT_THAT(picture_of(load_capture(example("recordings/softmax_32x64"))),
              AllOf(HasSubstr("vector core"), HasSubstr(R"(class="load")"),
                    HasSubstr(R"(class="store")"), HasSubstr(R"(class="drain")")));
  EXPECT_THAT(picture_of({}), HasSubstr("No unit uses its L1."));
}

TEST(BankMap, ShowsConflictsAndEachRamsLoad) {
  Capture capture = buffered_matmul(2);
  EXPECT_THAT(picture_of(capture), HasSubstr(R"(class="RAM conflict")"));
  capture.machine.l1_rams = 2;
  capture.machine.l1_interleave = Interleave::kHigh;
  EXPECT_THAT(picture_of(capture),
              AllOf(HasSubstr("RAM 1"), Not(HasSubstr(R"(class="RAM conflict")"))));
}

TEST(BankMap, NeedsTheTimedMode) {
  EXPECT_THROW(picture_of(buffered_matmul(1), Timing::kFast), InputError);
}

}  // namespace
}  // namespace ktsim::test
