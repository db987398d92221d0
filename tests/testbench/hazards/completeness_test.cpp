// Whenever timing changes what a random program gives, both modes name a hazard that can do that.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "tests/support/random_program.h"
#include "tests/testbench/hazards/cases.h"
#include "tests/testbench/hazards/racy_programs.h"

namespace ktsim::test {
namespace {

/// `KTSIM_SEED_FACTOR` multiplies the seeds, for a longer search.
std::uint64_t seeds(std::uint64_t usual) {
  const char* factor = std::getenv("KTSIM_SEED_FACTOR");
  return factor != nullptr ? usual * std::strtoull(factor, nullptr, 10) : usual;
}

/// The others do the same harm in program order, so they explain no difference from it.
bool turns_on_timing(const Finding& finding) {
  using enum Hazard;
  constexpr std::array kSameInProgramOrder{kNonFiniteOperand,
                                           kGatherIndexLags,
                                           kUnitFault,
                                           kL1OffsetWrap,
                                           kSweepReadsUnfilledEntry,
                                           kStaleSubTile,
                                           kUnwrittenRead,
                                           kAnchorExponentWrap,
                                           kPumpOddNk,
                                           kPumpZeroBlock,
                                           kFp32StoreDropsLowHalf,
                                           kFp16ConvertLags,
                                           kExp2Wraps,
                                           kAnyAllStaleSelect,
                                           kExpsumStaleMask,
                                           kShuffleNotPredicated,
                                           kFaultOverwritten,
                                           kUnalignedAddress,
                                           kAddressOutsideMemory,
                                           kUnknownOpcode,
                                           kTileIndexWrap,
                                           kKernelNeverHalts,
                                           kLoopEndSkipped,
                                           kAluInTreeMode};
  return finding.hazard_class <= HazardClass::kErratum &&
         std::ranges::count(kSameInProgramOrder, finding.hazard) == 0;
}

bool names_a_race(const Report& report) {
  return std::ranges::any_of(report.hazards, turns_on_timing);
}

std::string text_of(const Report& report) {
  return findings_text(report, HazardClass::kErratum) + problems_text(report);
}

/// Runs each program calmly and shaken, and returns the share of the runs that differ.
template <class Make>
double expect_each_difference_named(std::uint64_t programs, Make make) {
  int differ = 0;
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    Capture capture = make(seed);
    const Replay fast = run(capture, {.timing = Timing::kFast});
    for (const int shake_seed : {0, static_cast<int>(seed) + 1}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", shake_seed " << shake_seed);
      capture.machine.shake_seed = shake_seed;
      const Replay timed = run(capture);
      const bool differs =
          timed.bytes != fast.bytes || timed.report.outcome() != fast.report.outcome();
      differ += differs ? 1 : 0;
      EXPECT_TRUE(!differs || names_a_race(timed.report)) << "the timed mode misses it\n"
                                                          << text_of(timed.report) << "fast:\n"
                                                          << text_of(fast.report);
      EXPECT_TRUE(!(differs || names_a_race(timed.report)) || names_a_race(fast.report))
          << "the fast mode misses it\n"
          << text_of(timed.report);
    }
  }
  testing::Test::RecordProperty("runs", static_cast<int>(2 * programs));
  testing::Test::RecordProperty("differ", differ);
  return differ / (2.0 * static_cast<double>(programs));
}

TEST(Completeness, RecklessPrograms) {
  const auto make = [](std::uint64_t seed) { return random_program(seed, Care::kReckless); };
  EXPECT_GT(expect_each_difference_named(seeds(40), make), 0.5);
}

TEST(Completeness, ProgramsWithOneLapse) {
  EXPECT_GT(expect_each_difference_named(seeds(60), program_with_one_lapse), 0.1);
}

TEST(Completeness, Scrambles) {
  EXPECT_GT(expect_each_difference_named(seeds(200), scramble), 0.1);
}

/// At some distances the words of two fetches interleave, though each FILL gets its own last word.
TEST(Completeness, ASharedFetchAtEveryDistanceFromTheFollowersOwn) {
  const auto make = [](std::uint64_t distance) {
    Program program("2x2");
    const ClusterInstruction load = fill(Side::kA, program.random_entries(1), 1);
    const ClusterInstruction delay = gemm(1, 1, 1, 1);
    program.send(kFarCluster, {gemm(1, 100 + static_cast<int>(distance), 1, 1), delay})
        .send(kFarCluster, {fill(Side::kB, program.random_entries(1), 1), shared(load, kCluster)})
        .send(kCluster, {gemm(1, 100, 1, 1), delay, shared(load, kFarCluster)})
        .send(kFarCluster, {gemm(1, 1, 1), drain(program.output(1), 1)});
    return program.capture();
  };
  constexpr std::uint64_t kDistances = 80;
  EXPECT_GT(expect_each_difference_named(kDistances, make), 0.1);
  std::string all;
  for (std::uint64_t each = 0; each < kDistances; ++each) all += text_of(run(make(each)).report);
  EXPECT_NE(all.find("arrive mixed"), std::string::npos);
}

TEST(Soundness, HazardFreeProgramsAreAccusedOfNoErrorAndNoRace) {
  for (std::uint64_t seed = 0; seed < seeds(40); ++seed) {
    Capture capture = random_program(seed);
    capture.machine.pumped = seed % 3 == 0;
    capture.machine.shake_seed = seed % 5 < 2 ? static_cast<int>(seed) : 0;
    for (const Timing timing : kBothModes) {
      const Report report = run(capture, {.timing = timing}).report;
      const bool is_accused = std::ranges::any_of(report.hazards, [](const Finding& finding) {
        return finding.hazard_class == HazardClass::kError &&
               finding.hazard != Hazard::kNonFiniteOperand;
      });
      EXPECT_EQ(report.outcome(), Outcome::kOk);
      EXPECT_FALSE(is_accused || names_a_race(report)) << "seed " << seed << "\n"
                                                       << text_of(report);
    }
  }
}

}  // namespace
}  // namespace ktsim::test
