// Whole programs on other RAMs and memory systems: what must help, and what must not change.
#include <gmock/gmock.h>

#include "isa/base/error.h"
#include "testbench/input/machine_file.h"
#include "tests/support/noise.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

using Settings = std::vector<std::pair<const char*, const char*>>;

Report report_with(Capture capture, const Settings& settings) {
  for (const auto& [key, value] : settings) set_key(capture.machine, key, value);
  Report report = run(capture).report;
  EXPECT_FALSE(report.program_is_wrong()) << problems_text(report);
  return report;
}

Cycles cycles_with(const Capture& capture, const Settings& settings) {
  return report_with(capture, settings).cycles();
}

TEST(WhatIfKeys, NoSettingChangesASoundProgramsBytes) {
  for (std::uint64_t seed = 0; seed < seeds_of(200); ++seed) {
    Capture capture = random_program(seed);
    Random random(seed);
    Machine& machine = capture.machine;
    machine.pumped = random.one_in(2);
    const Replay fast = run(capture, {.timing = Timing::kFast});
    randomise_what_ifs(machine, random);
    machine.l1_interlock = random.one_in(4);
    if (random.one_in(4)) machine.shake_seed = random.between(1, 1000);
    if (random.one_in(4)) {
      machine.unit_crossings = machine.agent_crossings = true;
      for (double* rate : {&machine.cluster_clock_mhz, &machine.vector_clock_mhz,
                           &machine.agent_clock_mhz, &machine.dram_clock_mhz})
        *rate = random.between(100, 500);
    }
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_json(machine));
    const Replay timed = run(capture);
    ASSERT_EQ(timed.report.outcome(), Outcome::kOk) << problems_text(timed.report);
    ASSERT_TRUE(same_bytes(timed.bytes, fast.bytes));
  }
}

TEST(WhatIfKeys, ARamForEachBankWinsBackWhatOnePortCostsADoubleBuffer) {
  const Capture capture = load_capture(example("double_buffered"));
  const Report today = report_with(capture, {});
  const Report one_port = report_with(capture, {{"l1_ports", "1rw"}});
  EXPECT_EQ(today.conflicts().stalled, 0);
  EXPECT_GT(one_port.conflicts().stalled, 0);
  EXPECT_GT(one_port.cycles(), today.cycles());
  EXPECT_LE(one_port.cycles(), today.cycles() + today.conflicts().would_stall);

  const Report banked =
      report_with(capture, {{"l1_ports", "1rw"}, {"l1_rams", "2"}, {"l1_interleave", "high"}});
  EXPECT_EQ(banked.cycles(), today.cycles());
  EXPECT_EQ(banked.conflicts().count, 0);
}

TEST(WhatIfKeys, AStallIsCountedForItsRamAndBlamedOnBothInstructions) {
  Program program;
  ClusterInstruction load = fill(Side::kB, program.random_entries(1), 1, 1);
  load.eoff = 100;
  for (const Side side : {Side::kA, Side::kB})
    program.send(kCluster, fill(side, program.random_entries(32), 32, 1));
  program.send(kCluster, {gemm(16, 16, 2, 1), load});
  const Report report = report_with(
      program.capture(), {{"l1_ports", "1rw"}, {"l1_rams", "4"}, {"l1_interleave", "high"}});
  const auto wait = std::ranges::find(report.hazards, Hazard::kL1WriteWaits, &Finding::hazard);
  ASSERT_NE(wait, report.hazards.end());
  EXPECT_THAT(wait->message,
              testing::AllOf(testing::HasSubstr("GEMM"), testing::HasSubstr("FILL")));
  for (const RamProfile& ram : report.profile->rams) {
    const bool is_it = ram.side == BankId{kCluster, BankSide::kB} && ram.ram == 2;
    EXPECT_EQ(ram.conflicts.count, is_it ? 1 : 0);
    EXPECT_EQ(ram.conflicts.stalled > 400, is_it);
  }
}

TEST(WhatIfKeys, MoreReadsHelpAFillUntilTheQuantiserOrDramSetsThePace) {
  Program program;
  program.send(kCluster, fill(Side::kA, program.random_entries(200), 200));
  const Capture capture = program.capture();
  const Cycles one = cycles_with(capture, {});
  const Cycles two = cycles_with(capture, {{"outstanding_reads", "2"}});
  const Cycles many = cycles_with(capture, {{"outstanding_reads", "16"}});
  EXPECT_LT(two, one * 6 / 10);
  // An entry is 8 words to gather, and then 12 cycles in the quantiser.
  EXPECT_EQ(many / 200, 8 + 12);
  EXPECT_GT(cycles_with(capture, {{"outstanding_reads", "16"}, {"dram_bytes_per_cycle", "8"}}),
            200 * 32);
}

TEST(WhatIfKeys, AWiderDramHelpsPortsThatShareIt) {
  Program program("3x2");
  const Address entries = program.random_entries(200);
  for (const NodeId node : program.machine().map.units()) {
    if (program.machine().map.kind(node) == NodeKind::kCluster)
      program.send(node, fill(Side::kA, entries, 200));
  }
  const Capture capture = program.capture();
  EXPECT_LT(cycles_with(capture, {{"outstanding_reads", "8"}, {"dram_bytes_per_cycle", "256"}}),
            cycles_with(capture, {{"outstanding_reads", "8"}}) * 9 / 10);
}

TEST(WhatIfKeys, BurstsHelpConsecutiveWordsAndNoOthers) {
  const auto gain = [](int stride) {
    Program program;
    program.describe(kCore, 0, {program.random_fp16(256), {Dimension{stride * 32, 128}}});
    program.describe(kCore, 1, {program.output(256), {Dimension{stride * 32, 128}}});
    program.launch(kCore, {vfill(0), kVbar, vdrain(1), kVhalt});
    return static_cast<double>(cycles_with(program.capture(), {})) /
           static_cast<double>(cycles_with(program.capture(), {{"vector_burst_words", "8"}}));
  };
  EXPECT_GT(gain(1), 4);
  EXPECT_EQ(gain(2), 1);
}

TEST(WhatIfKeys, AReportNamesThoseThatMakeItAPrediction) {
  const Capture capture = recording("linear_swish");
  EXPECT_THAT(uncalibrated_parts(
                  report_with(capture, {{"dram_read_latency", "50"}, {"l1_interleave", "high"}})),
              testing::IsEmpty());
  EXPECT_THAT(
      uncalibrated_parts(report_with(capture, {{"outstanding_reads", "2"}, {"l1_ports", "1rw"}})),
      testing::ElementsAre("l1_ports", "outstanding_reads"));
}

TEST(WhatIfKeys, MoreRamsThanEntriesAreRefused) {
  EXPECT_THAT(
      [] {
        report_with({}, {{"l1_rams", "16"}, {"l1_bank_entries", "4"}});
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("gives a side only 8")));
}

}  // namespace
}  // namespace ktsim::test
