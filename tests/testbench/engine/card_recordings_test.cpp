// The recordings of the cards' own RTL: several clocks, the mover, the L2s and the interlink.
#include <gmock/gmock.h>

#include "testbench/engine/trace_formats.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

class RecordedCard : public testing::TestWithParam<Recording> {};

TEST_P(RecordedCard, GivesTheBytesTheCyclesAndTheFlitLogs) {
  const Recording& recorded = GetParam();
  const Capture capture = load_capture(recorded.directory);
  const Expectation expected = recorded.expectation();
  const Sandbox sandbox;
  const Replay timed = run(capture, {.traces = {sandbox.path("ports.log")}});

  const std::string bytes = read_text(recorded.expected("rtl.bin"));
  EXPECT_TRUE(std::ranges::equal(timed.bytes, std::as_bytes(std::span(bytes))));
  if (!expected.timing_dependent) {
    EXPECT_TRUE(same_bytes(run(capture, {.timing = Timing::kFast}).bytes, timed.bytes));
  }
  ASSERT_EQ(timed.report.rounds.size(), expected.rounds.size());
  for (std::size_t round = 0; round < expected.rounds.size(); ++round)
    EXPECT_EQ(timed.report.rounds[round].cycles, expected.rounds[round].cycles) << round;

  for (int mesh = 0; mesh < capture.machine.meshes; ++mesh) {
    const std::string name = trace_of_mesh(mesh, "ports.log");
    if (!exists(recorded.expected(name.c_str()) += ".gz")) continue;
    const std::vector<std::string> wanted = recorded.flit_log(name + ".gz");
    const std::vector<std::string> lines = lines_of(sandbox.read(name));
    ASSERT_EQ(lines.size(), wanted.size()) << name;
    for (std::size_t line = 0; line < lines.size(); ++line)
      ASSERT_THAT(lines[line], testing::StartsWith(wanted[line])) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(All, RecordedCard, testing::ValuesIn(card_recordings()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace ktsim::test
