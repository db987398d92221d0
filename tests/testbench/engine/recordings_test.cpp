// Every recording of the RTL, replayed: its bytes, its cycles and each flit at a unit's port.
#include "tests/support/recordings.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "isa/numerics/fp16.h"
#include "testbench/io/input_file.h"
#include "tests/support/program.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

class Recorded : public testing::TestWithParam<Recording> {
 protected:
  void expect_the_rtl_result(const Replay& replay) const {
    EXPECT_EQ(to_string(replay.report.outcome()), expected_.outcome);
    ASSERT_EQ(replay.report.rounds.size(), expected_.rounds.size());
    for (std::size_t round = 0; round < expected_.rounds.size(); ++round) {
      std::vector<Expectation::Fault> faults;
      for (const FaultReport& fault : replay.report.rounds[round].faults) {
        faults.push_back({fault.node, fault.code});
      }
      EXPECT_TRUE(std::ranges::is_permutation(faults, expected_.rounds[round].faults))
          << "round " << round << "\n"
          << problems_text(replay.report);
    }
    if (expected_.outcome != "hang") {
      EXPECT_TRUE(same_bytes(replay.bytes, read_bytes(GetParam().expected("rtl.bin"))));
    }
  }

  const Capture capture_ = load_capture(GetParam().directory);
  const Expectation expected_ = GetParam().expectation();
};

/// The Python model has NaN encodings of its own.
Bytes with_one_nan(Bytes bytes) {
  for (std::size_t at = 0; at + 1 < bytes.size(); at += sizeof(Fp16)) {
    const int magnitude =
        std::to_integer<int>(bytes[at + 1]) % 128 << 8 | std::to_integer<int>(bytes[at]);
    if (magnitude > numerics::kFp16Infinity) bytes[at] = bytes[at + 1] = std::byte{0xFF};
  }
  return bytes;
}

TEST_P(Recorded, TimedModeGivesTheBytesCyclesAndFlits) {
  const Sandbox sandbox;
  const Replay replay = run(capture_, {.traces = {sandbox.path("flits.log")}});
  ASSERT_NO_FATAL_FAILURE(expect_the_rtl_result(replay));

  const std::size_t ended = expected_.rounds.size() - (expected_.outcome == "hang" ? 1 : 0);
  for (std::size_t round = 0; round < ended; ++round) {
    EXPECT_EQ(replay.report.rounds[round].cycles, expected_.rounds[round].cycles) << round;
  }

  const std::vector<std::string> recorded = GetParam().flit_log();
  const std::vector<std::string> flits = lines_of(sandbox.read("flits.log"));
  for (std::size_t line = 0; line < std::min(flits.size(), recorded.size()); ++line) {
    ASSERT_EQ(flits[line].substr(0, recorded[line].size()), recorded[line]) << "line " << line + 1;
  }
  EXPECT_EQ(flits.size(), recorded.size());
}

TEST_P(Recorded, FastModeGivesTheBytesUnlessTheyTurnOnTiming) {
  const Replay replay = run(capture_, {.timing = Timing::kFast});
  EXPECT_EQ(replay.report.cycles(), 0);
  // Whether the host misses a count that is passed turns on timing too.
  const bool overshoots = std::ranges::count(expected_.hazards, "await-overshoot") != 0;
  if (!expected_.timing_dependent && !overshoots) expect_the_rtl_result(replay);
}

TEST_P(Recorded, ReferenceProfileGivesThePythonModelsValues) {
  if (expected_.reference_outcome != "ok") GTEST_SKIP() << "the Python model cannot run it";
  // That model delivers every acknowledgement, and has neither eight-bit counts nor banks.
  if (expected_.outcome == "hang" || std::ranges::count(expected_.hazards, "l1-offset-wrap") != 0) {
    GTEST_SKIP() << "the Python model lacks what the program trips over";
  }
  const Bytes wanted = with_one_nan(read_bytes(GetParam().expected("reference.bin")));
  for (const Timing timing : kBothModes) {
    // That model has no time, so a program with a hazard agrees with it in program order alone.
    if (timing == Timing::kTimed && !expected_.hazards.empty()) continue;
    const Replay replay = run(capture_, {.timing = timing, .numerics = Numerics::kReference});
    EXPECT_TRUE(same_bytes(with_one_nan(replay.bytes), wanted));
    EXPECT_EQ(replay.report.saturated, expected_.reference_saturated);
  }
}

INSTANTIATE_TEST_SUITE_P(All, Recorded, testing::ValuesIn(recordings()),
                         [](const auto& test) { return test.param.name; });

class Benchmark : public testing::TestWithParam<const char*> {};

TEST_P(Benchmark, TakesTheRtlsCyclesAndGivesTheSameBytesInBothModes) {
  const std::filesystem::path directory = example(GetParam());
  const auto digest = nlohmann::json::parse(read_text(directory / "expect" / "digest.json"));
  const Capture capture = load_capture(directory);
  const Replay timed = run(capture);
  EXPECT_EQ(timed.report.outcome(), Outcome::kOk);
  EXPECT_EQ(timed.report.cycles(), digest.at("cycles").get<Cycles>());
  EXPECT_FALSE(timed.bytes.empty());
  EXPECT_TRUE(same_bytes(run(capture, {.timing = Timing::kFast}).bytes, timed.bytes));
}

INSTANTIATE_TEST_SUITE_P(All, Benchmark,
                         testing::Values("matmul_512x1024x512", "transformer_block"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace ktsim::test
