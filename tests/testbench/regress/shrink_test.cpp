// Shrinking keeps a program legal and failing, as a function and as the command.
#include "testbench/regress/shrink.h"

#include <gmock/gmock.h>

#include "isa/vector/step.h"
#include "testbench/gen/generate.h"
#include "testbench/regress/cuts.h"
#include "testbench/regress/steering.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

template <class Event, class Test>
bool ever(const Capture& capture, Test test) {
  bool seen = false;
  run(capture,
      {.timing = Timing::kFast, .hazards = {.check = false}, .observe = [&](EventStream& events) {
         events.subscribe<Event>([&](const Event& event) { seen = seen || test(event); });
       }});
  return seen;
}

void expect_sound(const Capture& capture) {
  for (const Timing timing : kBothModes) {
    const Report report =
        run(capture, {.timing = timing, .hazards = {.fatal = {Hazard::kUnwrittenRead}}}).report;
    EXPECT_EQ(report.verdict(), Verdict::kSound) << cause_text(report);
  }
}

TEST(Shrink, LeavesALoopWithItsCountAndOneWord) {
  const auto loops = [](const Capture& capture) {
    return ever<KernelStepBegan>(capture, [](const KernelStepBegan& event) {
      return event.state.loop.open && event.state.loop.passes_left > 1 &&
             event.step.instruction.is_alu();
    });
  };
  Capture capture = random_program(1, Care::kHazardFree, "min");
  ASSERT_TRUE(loops(capture));
  shrink(capture, {}, loops);
  EXPECT_TRUE(loops(capture));
  expect_sound(capture);
  const ProgramSize size = ProgramSize::of(capture);
  EXPECT_EQ(size.units, 1);
  EXPECT_LE(size.kernel_words, 8) << size.text();
}

TEST(Shrink, StopsAwaitingTheAcknowledgementsOfBurstsThatAreGone) {
  Program program;
  const Address ones = program.constant_fp16(kFp16EntryWords, 0x3C00);
  program.send(kCluster, {fill(Side::kA, ones, 1), fill(Side::kB, ones, 1), gemm(1, 1, 1),
                          gen::drain_to_node(kCore, 0, 1, kAgent)});
  Capture capture =
      program.expect_acks(kCore, 1).await(kCore).launch(kCore, {kVbar, kVhalt}).capture();
  shrink(capture, {}, [](const Capture& candidate) {
    return ever<KernelStepBegan>(candidate, [](const auto& /*event*/) { return true; });
  });
  EXPECT_EQ(ProgramSize::of(capture).text(), "1 round, 1 unit, 1 instruction and 1 kernel word");
  expect_sound(capture);
}

TEST(ShrinkCommand, KeepsAHazardThatTheCommandFailsOnAndWritesBothForms) {
  const Sandbox sandbox;
  sandbox.save("big", recording("fault_4_opcode"));
  const std::string command = "$ktsim shrink big -o small -- $ktsim run -q --mode fast {}";
  const CommandResult result = sandbox.shell(command);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out,
              HasSubstr("small/program.kasm: 1 round, 1 unit, 1 instruction and 1 kernel word"));
  for (const char* form : {"small", "small/program.kasm"})
    EXPECT_THAT(sandbox.ktsim({"run", form}).err, HasSubstr("signals code 4"));
  EXPECT_EQ(sandbox.shell(command).status, 0);
}

TEST(ShrinkCommand, RefusesWhatItCannotUseAndLeavesNothing) {
  const Sandbox sandbox;
  sandbox.save("big", recording("fault_4_opcode"));
  sandbox.save("mine", recording("linear_swish"));
  for (const auto& [words, cause] :
       {std::pair{"-o out -- true {}", "exits with 0 on it, not 1"},
        std::pair{"-o out -- false", "has no {}"},
        std::pair{"-o out -- ./missing {}", "./missing: cannot run it"},
        std::pair{"-o mine -- false {}", "another program is there"},
        std::pair{"-o big -- false {}", "big"}}) {
    const CommandResult result = sandbox.shell(std::string("TMPDIR=. $ktsim shrink big ") + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(sandbox.shell("ls").out, "big\nmine\n");
  }
}

TEST(Steering, RaisesTheWeightsThatFeedHolesAndNoOthers) {
  gen::Options options{.opcodes = {VectorOp::kAdd, VectorOp::kMul}};
  options.weights.set("transfer=0");
  Coverage coverage;
  coverage.add_hits(std::vector<std::int64_t>(coverage.hits().size(), 1));
  EXPECT_EQ(steered_weights(options, coverage).text(), "transfer=0");

  coverage.rounding.points.front().bins.front().hits = 0;
  coverage.ranges.points.back().bins.front().hits = 0;
  for (CoverPoint& point : coverage.ranges.points)
    point.bins.back().hits = point.name.starts_with("offset") ? 0 : 1;
  for (CoverPoint& point : coverage.fields.points) {
    if (point.name == "VMUL vd" || point.name == "VFMA vd") point.bins.front().hits = 0;
  }
  EXPECT_THAT(steered_weights(options, coverage).text(),
              testing::MatchesRegex("VMUL=1.,alu=..,large-product=1.,rounding=1.,transfer=0"));
}

}  // namespace
}  // namespace ktsim::test
