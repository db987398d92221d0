// A data file so large that its pages are given back as they are copied.
#include <gtest/gtest.h>

#include "tests/support/program.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

TEST(LargeData, ArrivesWholeInEveryRunAndSoDoesACallersOwn) {
  constexpr int kWords = 300'001;
  Program program;
  const Address from = program.random_fp16(kWords);
  const Capture built = program.read(from, kWords).capture();
  const auto& bytes = std::get<WriteOp>(built.ops.at(0)).bytes;
  const Bytes expected(bytes.begin(), bytes.end());
  const Sandbox sandbox;
  sandbox.save("capture", built);

  Capture loaded = load_capture(sandbox.path("capture"));
  for (const Timing timing : kBothModes)
    EXPECT_TRUE(same_bytes(run(loaded, {.timing = timing}).bytes, expected));
  std::get<WriteOp>(loaded.ops.at(0)).bytes = bytes;
  for (const Timing timing : kBothModes)
    EXPECT_TRUE(same_bytes(run(loaded, {.timing = timing}).bytes, expected));
}

}  // namespace
}  // namespace ktsim::test
