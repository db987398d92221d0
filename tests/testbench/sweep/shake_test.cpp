// Shaking tells a race from a program that is right under any timing.
#include "testbench/sweep/shake.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "isa/base/error.h"
#include "testbench/io/json.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/sweep/buffered_matmul.h"

namespace ktsim::test {
namespace {

using ::testing::HasSubstr;

TEST(Shake, ADoubleBufferedMatmulOnlyTakesLonger) {
  const ShakeReport report = shake(buffered_matmul(2), {}, {.seeds = 8});
  EXPECT_TRUE(report.changes.empty());
  EXPECT_GT(report.least_cycles, report.unshaken.cycles);
  EXPECT_GT(report.most_cycles, report.least_cycles);
}

TEST(Shake, FindsTheFirstByteThatARaceChanges) {
  Capture capture = buffered_matmul(1);
  const ReadOp result = std::get<ReadOp>(capture.ops.back());
  capture.ops.insert(capture.ops.end() - 1, ReadOp{Address{0}, 64});
  const Bytes unshaken = run(capture).bytes;

  // A seed that the machine already has is not the baseline.
  capture.machine.shake_seed = 3;
  const ShakeReport report = shake(capture, {}, {.first_seed = 2, .seeds = 8});
  ASSERT_FALSE(report.changes.empty());
  const ShakeChange& change = report.changes.front();
  ASSERT_TRUE(change.difference);

  capture.machine.shake_seed = change.seed;
  const Bytes shaken = run(capture).bytes;
  const auto offset =
      static_cast<std::uint64_t>(std::ranges::mismatch(unshaken, shaken).in1 - unshaken.begin());
  EXPECT_EQ(change.difference->offset, offset);
  EXPECT_EQ(change.difference->op, capture.ops.size() - 1);
  EXPECT_EQ(change.difference->address, result.address + (offset - 64));
}

TEST(Shake, RefusesSeedsThatTheKeyDoesNotTake) {
  const Capture capture = buffered_matmul(2);
  for (const ShakeOptions options :
       {ShakeOptions{0, 1}, {1, 0}, {1, 100'000}, {1'000'000'000, 2}, {2'147'483'647, 2}}) {
    EXPECT_THROW(shake(capture, {}, options), InputError);
  }
}

TEST(Shake, TheCommandGivesAVerdictAndAReplay) {
  const Sandbox sandbox;
  sandbox.save("one bank", buffered_matmul(1));
  const CommandResult stable =
      sandbox.ktsim({"shake", "one bank", "--seeds", "4", "--set", "l1_interlock=on"});
  EXPECT_EQ(stable.status, 0);
  EXPECT_THAT(stable.out, HasSubstr("the same under 4 seeds"));

  const CommandResult racy = sandbox.ktsim(
      {"shake", "one bank", "--seeds", "6", "--set", "shake_cycles=99", "--report", "shake.json"});
  EXPECT_EQ(racy.status, 1);
  const JsonValue report = parse_json(sandbox.read("shake.json"));
  EXPECT_EQ(report.at("stable").text, "false");
  const JsonValue& change = report.at("changes").children.at(0);
  const std::string replay = change.at("replay").text;
  EXPECT_THAT(replay,
              HasSubstr(fmt::format(" run 'one bank' --set shake_cycles=99 --set shake_seed={}",
                                    change.at("seed").text)));
  EXPECT_THAT(racy.out, HasSubstr(replay));
}

}  // namespace
}  // namespace ktsim::test
