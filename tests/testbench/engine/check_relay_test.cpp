// A fast replay finds the same, and gives the same bytes, when its checks have a thread of their
// own.
#include "testbench/engine/check_relay.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "testbench/gen/generate.h"
#include "testbench/input/machine_file.h"
#include "testbench/io/conveyor.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

/// Returns the count of findings.
std::size_t expect_same_on_two_threads(const Capture& capture) {
  EXPECT_TRUE(CheckRelay::suits(capture, {.timing = Timing::kFast, .threads = 2}));
  const Replay alone = run(capture, {.timing = Timing::kFast, .threads = 1});
  const Replay relayed = run(capture, {.timing = Timing::kFast, .threads = 2});
  EXPECT_TRUE(same_bytes(relayed.bytes, alone.bytes));
  const std::string wanted = to_json_text(alone.report);
  if (const std::string got = to_json_text(relayed.report); got != wanted)
    ADD_FAILURE() << nlohmann::json::diff(nlohmann::json::parse(wanted),
                                          nlohmann::json::parse(got));
  return alone.report.hazards.size();
}

TEST(CheckRelay, ChangesNothingOnRandomPrograms) {
  std::size_t findings = 0;
  for (std::uint64_t seed = 0; seed < seeds_of(120); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    gen::Options options{.machine = load_machine(seed % 4 == 0 ? "2x2" : "min"), .rounds = 4};
    options.machine.unit_l2 = seed % 3 == 0;
    options.seed = seed;
    options.reckless = seed % 2 == 0;
    findings += expect_same_on_two_threads(gen::generate(options).capture);
  }
  EXPECT_GT(findings, seeds_of(120));
}

TEST(CheckRelay, ChangesNothingOnACompiledModel) {
  expect_same_on_two_threads(load_capture(KTSIM_SOURCE_DIR "/examples/transformer_block"));
}

TEST(CheckRelay, IsLeftOutOfAShortOrAWatchedReplay) {
  const Capture capture = load_capture(KTSIM_SOURCE_DIR "/examples/transformer_block");
  EXPECT_FALSE(CheckRelay::suits(capture, {.timing = Timing::kFast}));
  EXPECT_FALSE(CheckRelay::suits(capture, {.timing = Timing::kFast, .threads = 2, .shadow = true}));
}

TEST(Conveyor, KeepsTheOrderAndPassesAnErrorBack) {
  std::vector<int> seen;
  Conveyor<int> conveyor([&](const int& number) {
    if (number < 0) throw InputError("negative");
    seen.push_back(number);
  });
  std::vector<int> sent;
  for (int number = 0; number < 500; ++number) {
    sent.push_back(conveyor.open() = number);
    conveyor.send();
  }
  conveyor.drain();
  EXPECT_EQ(seen, sent);
  const auto fail = [&] {
    conveyor.open() = -1;
    conveyor.send();
    conveyor.drain();
  };
  EXPECT_THROW(fail(), InputError);
}

}  // namespace
}  // namespace ktsim::test
