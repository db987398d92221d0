// Checkpoints and changes of mode, against runs that do neither.
#include "testbench/engine/checkpoint.h"

#include <gmock/gmock.h>

#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "testbench/assembly/assembler.h"
#include "testbench/engine/card.h"
#include "tests/support/noise.h"
#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

/// Returns how many rounds the checkpoint holds.
std::size_t expect_to_resume(const Capture& capture, Timing timing, const Replay& whole,
                             std::size_t round) {
  const Sandbox sandbox;
  const Report stopped =
      run(capture, {.timing = timing, .stop_after_round = round, .checkpoint = sandbox.path("c")})
          .report;
  Replay resumed = run(capture, {.timing = timing, .resume = sandbox.path("c")});
  // A checkpoint does not keep the rounds that could be reused.
  resumed.report.reused_rounds = whole.report.reused_rounds;
  for (Report& mesh : resumed.report.other_meshes) mesh.reused_rounds = whole.report.reused_rounds;
  EXPECT_EQ(stopped.rounds.size(), round + 1);
  EXPECT_TRUE(same_bytes(resumed.bytes, whole.bytes)) << round;
  EXPECT_EQ(to_json_text(resumed.report), to_json_text(whole.report)) << round;
  return stopped.saved_rounds.value_or(0);
}

void expect_to_resume_midway(const Capture& capture, Timing timing) {
  const Replay whole = run(capture, {.timing = timing});
  const std::size_t rounds = whole.report.rounds.size() - (whole.report.hang ? 1 : 0);
  if (rounds != 0) expect_to_resume(capture, timing, whole, (rounds - 1) / 2);
}

Capture planted_bug() { return assemble_file(example("planted_bug.kasm")).capture; }

/// Round 0 leaves a FILL waiting for a fetch that round 1 shares with it.
Capture reaching_over() {
  Program program("2x2");
  constexpr NodeId kSharer{2, 1};
  ClusterInstruction load = fill(Side::kA, program.random_entries(1), 1);
  program.send(kCluster, load).read(load.addr, 1);
  load.npeer = 1;
  load.peers = kCluster.packed();
  program.send(kSharer, load).expect_acks(kSharer, -1).end_round();
  load.peers = kSharer.packed();
  return program.send(kCluster, load).read(load.addr, 2).capture();
}

TEST(Checkpoint, ARecordingResumesToTheSameBytesAndReport) {
  for (const char* name :
       {"recordings/softmax_32x64", "recordings/fault_4_opcode", "recordings/linear_swish",
        "card/clocks_all_differ_softmax", "card/link_mover_doorbell"}) {
    SCOPED_TRACE(name);
    for (const Timing timing : kBothModes)
      expect_to_resume_midway(load_capture(example(name)), timing);
  }
}

TEST(Checkpoint, SoDoRandomProgramsOnRandomMachines) {
  for (std::uint64_t seed = 0; seed < seeds_of(40); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Capture capture = random_program(seed, seed % 2 == 0 ? Care::kReckless : Care::kHazardFree);
    Random random(seed);
    if (random.one_in(2)) capture.machine.shake_seed = random.between(1, 1000);
    if (random.one_in(2)) randomise_what_ifs(capture.machine, random);
    expect_to_resume_midway(capture, seed % 8 < 6 ? Timing::kTimed : Timing::kFast);
  }
}

TEST(Checkpoint, ARoundThatLeavesWorkIsDoneAgain) {
  const Capture capture = reaching_over();
  for (const Timing timing : kBothModes)
    EXPECT_EQ(expect_to_resume(capture, timing, run(capture, {.timing = timing}), 1), 1U);
}

TEST(Checkpoint, WhatDoesNotFitIsRefusedWithTheCause) {
  const Sandbox sandbox;
  Capture capture = planted_bug();
  run(capture, {.stop_after_round = 3, .checkpoint = sandbox.path("c")});
  const auto refuses = [&](const Capture& other, RunOptions options, const char* cause) {
    options.resume = sandbox.path("c");
    EXPECT_THAT([&] { run(other, options); },
                testing::ThrowsMessage<InputError>(testing::AllOf(
                    testing::StartsWith(sandbox.path("c").string()), testing::HasSubstr(cause))));
  };
  refuses(recording("linear_swish"), {}, "another capture");
  refuses(capture, {.numerics = Numerics::kReference}, "its numerics are rtl");
  refuses(capture, {.hazards = {.check = false}}, "checks on");
  refuses(capture, {.stop_after_round = 1}, "past round 1");
  Capture slower = capture;
  slower.machine.dram_read_latency = 31;
  refuses(slower, {}, "another machine, with dram_read_latency=30");

  const std::string file = sandbox.read("c");
  for (std::size_t at = 24; at < file.size(); at += file.size() / 7) {
    std::string damaged = file;
    damaged[at] ^= 0x10;
    sandbox.write("c", damaged);
    refuses(capture, {}, "damaged");
    sandbox.write("c", file.substr(0, at + 8));
    refuses(capture, {}, "damaged");
  }
  sandbox.write("c", std::string(file).replace(16, 1, "\x09"));
  refuses(capture, {}, "version 9");
  sandbox.write("c", "{}");
  refuses(capture, {}, "no checkpoint");
}

// If this fails, the format has changed: raise its version, and go on reading the old one.
TEST(Checkpoint, ThoseOfVersion1StillOpen) {
  const std::filesystem::path stored =
      std::filesystem::path(KTSIM_SOURCE_DIR) / "tests/checkpoints";
  for (const auto& [name, folder] : {std::pair("softmax", "recordings/softmax_32x64"),
                                     {"cluster", "recordings/linear_swish"},
                                     {"mover", "card/link_mover_doorbell"}}) {
    const Capture capture = load_capture(example(folder));
    const Replay whole = run(capture);
    const Replay resumed = run(capture, {.resume = stored / (std::string(name) + ".1.checkpoint")});
    EXPECT_TRUE(same_bytes(resumed.bytes, whole.bytes)) << name;
    EXPECT_EQ(resumed.report.cycles(), whole.report.cycles()) << name;
    EXPECT_EQ(resumed.report.hazards.size(), whole.report.hazards.size()) << name;
  }
}

TEST(Checkpoint, HoldsNoStrayBytes) {
  const Sandbox sandbox;
  sandbox.save("job", random_program(3, Care::kReckless));
  const CommandResult result = sandbox.shell(
      "for n in 17 34; do MALLOC_PERTURB_=$n \"$ktsim\" run job --stop-after-round 0 --checkpoint "
      "$n; "
      "done; cmp 17 34");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(Checkpoint, APageTakesRoomOnce) {
  std::vector<std::byte> memory(5 * 4096);
  Random random(1);
  for (std::size_t at = 0; at < 2 * 4096; ++at) memory[at] = static_cast<std::byte>(random.bits());
  std::copy_n(memory.begin(), 4096, memory.begin() + 3 * 4096);
  const std::span<const std::byte> input = std::span(memory).subspan(4096, 4096);
  Archive saving;
  saving.add_known_page(input);
  saving.pages(memory);
  const std::vector<std::byte> saved = std::move(saving).take();
  EXPECT_EQ(saved.size(), 4096U + 5 * 8);

  std::vector loaded(memory.size(), std::byte{1});
  Archive loading(saved);
  loading.add_known_page(input);
  loading.pages(loaded);
  EXPECT_EQ(loaded, memory);
  EXPECT_THROW(Archive(saved).pages(loaded), InputError);
}

TEST(ChangeOfMode, TimedRoundsTakeTheirCyclesOfAWholeRun) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const Capture capture = seed == 0 ? planted_bug() : random_program(seed);
    const Replay whole = run(capture);
    const std::int64_t rounds = std::ssize(whole.report.rounds);
    const Span timed{rounds / 3, rounds * 2 / 3};
    const Replay mixed = run(capture, {.timed_rounds = timed});
    ASSERT_TRUE(same_bytes(mixed.bytes, whole.bytes));
    for (std::int64_t number = 0; const RoundReport& round : mixed.report.rounds) {
      const auto wanted = static_cast<double>(
          whole.report.rounds[static_cast<std::size_t>(number)].cycles.value_or(0));
      EXPECT_EQ(round.cycles.has_value(), timed.has(number++));
      if (round.cycles) {
        EXPECT_NEAR(static_cast<double>(*round.cycles), wanted, 0.005 * wanted + 8);
      }
    }
    EXPECT_EQ(mixed.report.cost().cycles(), mixed.report.cycles());
  }
}

TEST(ChangeOfMode, WaitsForAnIdleMachine) {
  const Capture capture = reaching_over();
  EXPECT_TRUE(run(capture, {.timed_rounds = Span{0, 1}}).report.rounds.at(2).cycles.has_value());
  EXPECT_THAT(
      [&] {
        run(capture, {.timed_rounds = Span{2, 2}});
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("round 2 cannot be the first")));
}

TEST(ChangeOfMode, ARoundsTraceIsTheSameHoweverTheRunGetsThere) {
  const Sandbox sandbox;
  const Capture capture = planted_bug();
  const auto lines = [&](RunOptions options) {
    options.traces = {sandbox.path("t.txt"), sandbox.path("t.vcd"), sandbox.path("t.html")};
    options.trace_filter.groups = ~0U;
    run(capture, options);
    std::vector<std::string> all = lines_of(sandbox.read("t.txt"));
    std::erase_if(all, [](const std::string& line) { return !line.starts_with("      4 "); });
    return all;
  };
  const std::vector<std::string> wanted = lines({});
  EXPECT_GT(wanted.size(), 100U);
  RunOptions filtered;
  filtered.trace_filter.rounds = {4, 4};
  EXPECT_EQ(lines(filtered), wanted);
  EXPECT_EQ(lines({.timed_rounds = Span{4, 4}}), wanted);
  run(capture, {.timing = Timing::kFast, .stop_after_round = 3, .checkpoint = sandbox.path("c")});
  EXPECT_EQ(lines({.resume = sandbox.path("c")}), wanted);
}

TEST(ChangeOfMode, TracesThatWakeInTheMiddleOfWorkStartAgain) {
  const Sandbox sandbox;
  const Capture capture = reaching_over();
  RunOptions options{.traces = {sandbox.path("t.txt")}};
  options.trace_filter.rounds = {2, 2};
  EXPECT_TRUE(same_bytes(run(capture, options).bytes, run(capture).bytes));
  EXPECT_THAT(sandbox.read("t.txt"), testing::ContainsRegex(" -[0-9]+ +[0-9]+  \\(2,1\\) +FILL"));
}

}  // namespace
}  // namespace ktsim::test
