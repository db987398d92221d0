// What a finding says, how near a program comes to one, and what the command makes of them.
#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/support/recordings.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/hazards/cases.h"

namespace ktsim::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kOverSweep = "fill-over-live-sweep";

Bytes in_program_order(const Capture& capture) {
  return run(capture, {.timing = Timing::kFast}).bytes;
}

TEST(Finding, NamesTheInstructionsThePlaceTheDamageAndTheFix) {
  Program program;
  multiply(program, kCluster, gemm(16, 16, 1));
  ClusterInstruction refill = fill(Side::kA, program.random_entries(2), 2);
  refill.eoff = 14;
  const Address out = program.output(256);
  const Capture capture = program.send(kCluster, {refill, drain(out, 256)}).capture();
  const Replay replay = run(capture);
  const Finding* finding = finding_of(replay.report, kOverSweep);
  ASSERT_NE(finding, nullptr);
  EXPECT_EQ(finding->node, kCluster);
  EXPECT_EQ(finding->flit, 3);
  ASSERT_TRUE(finding->cycle && finding->results);

  const std::string cycle = std::to_string(*finding->cycle);
  EXPECT_THAT(
      findings_text(replay.report, HazardClass::kError),
      AllOf(HasSubstr("error[fill-over-live-sweep]: cluster (1,1), round 0, cycle " + cycle),
            HasSubstr("\n  flit 3  " + to_string(refill) + "\n  flit 2  GEMM gm=16 gn=16 nk=1"),
            ContainsRegex("writes entry 14 of side A, bank 0 in cycle " + cycle +
                          "; the second reads there as late as cycle [0-9]+"),
            HasSubstr("In all they meet on entries 14..15 of side A, bank 0."),
            HasSubstr("32 sub-tiles are computed from the wrong operands."),
            HasSubstr("Fill one bank while the other is swept"),
            HasSubstr("512 elements that the host reads depend on it")));

  // The results that it names are the words that really differ.
  const Bytes right = in_program_order(capture);
  for (std::size_t at = 0; at < right.size(); at += kWordBytes) {
    const Address word = out + at;
    EXPECT_EQ(!same_bytes(std::span(replay.bytes).subspan(at, kWordBytes),
                          std::span(right).subspan(at, kWordBytes)),
              finding->results->first <= word && word <= finding->results->last)
        << to_string(word);
  }
}

TEST(Finding, NamesKernelWordsByTheirPlaceAndAnotherUnitByItsNode) {
  const Report report = run(triggering("peer-write-over-live-l1")).report;
  EXPECT_THAT(
      findings_text(report, HazardClass::kError),
      AllOf(HasSubstr("vector core (2,0), round 1"), HasSubstr("flit 1, pc 0  VDRAIN ad=2 l1=56\n"),
            HasSubstr("flit 0 on vector core (1,0), pc 0  VDRAIN ad=3 node=1"),
            HasSubstr("meet on L1 words 56..63")));
}

TEST(Finding, ADrainToMemoryThatIsMarkedForTheInterlinkIsAnError) {
  for (const Timing timing : kBothModes) {
    Program program;
    multiply(program, kCluster, gemm(1, 1, 1));
    ClusterInstruction remote = drain(program.output(1), 1);
    remote.dfin = {1, 1};
    const Report report = run(program.send(kCluster, remote), {.timing = timing}).report;
    EXPECT_TRUE(report.program_is_wrong());
    EXPECT_THAT(findings_text(report, HazardClass::kError), HasSubstr("Its dfin marks the writes"));
  }
}

TEST(Finding, RepeatsFoldIntoACount) {
  Program program;
  for (int round = 0; round < 3; ++round) {
    program.send(kCluster, fill(Side::kA, program.random_entries(2) + 2, 1)).end_round();
  }
  const VectorInstruction convert{.op = VectorOp::kCvt, .vd = 2, .va = 1, .dt = DataType::kFp16};
  compute(program, Kernel().repeat(5, {convert}));
  for (const Timing timing : kBothModes) {
    const Report report = run(program, {.timing = timing}).report;
    for (const auto& [id, count] : {std::pair("unaligned-address", 3), {"fp16-convert-lags", 5}}) {
      ASSERT_EQ(std::ranges::count(report.hazards, find_hazard(id), &Finding::hazard), 1);
      EXPECT_EQ(finding_of(report, id)->count, count);
    }
    EXPECT_THAT(findings_text(report, HazardClass::kError), HasSubstr("(3 times in all)"));
  }
}

TEST(UnwrittenRead, IsAnErrorOnlyOnceTheHostReadsWhatDependsOnIt) {
  // The last of an entry's four lanes is missing. It makes the last row of the sub-tile, which a
  // vector core then copies.
  for (const std::uint64_t bytes_read : {24U, 26U}) {
    Program program;
    const Address b = program.random_entries(1);
    const Address a = program.random_fp16(kFp16EntryWords - 2);
    program.allocate(2);
    const Address product = program.allocate(1);
    const Address copy = program.allocate(1);
    program.send(kCluster, {fill(Side::kA, a, 1), fill(Side::kB, b, 1), gemm(1, 1, 1)})
        .send(kCluster, drain(product, 1))
        .end_round()
        .describe_memory(kCore, kInput, product, 1)
        .describe_memory(kCore, kOutput, copy, 1)
        .launch(kCore, {vfill(kInput), kVbar, vdrain(kOutput), kVhalt});
    Capture capture = program.capture();
    capture.ops.emplace_back(ReadOp{copy, bytes_read});
    for (const Timing timing : kBothModes) {
      const Report report = run(capture, {.timing = timing}).report;
      const Finding* finding = finding_of(report, "unwritten-read");
      ASSERT_NE(finding, nullptr);
      const bool reached = bytes_read > 24;
      EXPECT_EQ(finding->hazard_class, reached ? HazardClass::kError : HazardClass::kWarning);
      EXPECT_EQ(finding->results ? finding->results->elements : 0, reached ? 1 : 0);
      EXPECT_EQ(report.program_is_wrong(), reached);
    }
  }
}

TEST(UnwrittenRead, StaysAWarningAmongManyOtherFindings) {
  Program program("3x2");
  const MeshMap map = program.machine().map;
  for (const NodeId core : map.units()) {
    if (map.kind(core) != NodeKind::kVectorCore) continue;
    Kernel kernel;
    for (int op = 0; op <= static_cast<int>(VectorOp::kRsqrt); ++op) {
      kernel.add(alu(static_cast<VectorOp>(op), 5, 4, 4, 4));
    }
    program.launch(core, kernel.add(kVhalt)).end_round();
  }
  compute(program, {{.op = VectorOp::kCvt, .vd = 2, .va = 1, .dt = DataType::kFp16}});
  const Report report = run(program, {.timing = Timing::kFast}).report;
  EXPECT_GT(std::ranges::count(report.hazards, Hazard::kUnwrittenRead, &Finding::hazard), 64);
  EXPECT_TRUE(finding_of(report, "fp16-convert-lags")->results);
  EXPECT_EQ(ids_to_allow(report), "fp16-convert-lags");
}

TEST(CompletionBeforeData, IsNotRaisedForTheHostsReadOrTheNextRound) {
  Program program;
  const Address to = program.allocate(256);
  multiply(program, kCluster, gemm(16, 16, 1));
  program.send(kCluster, drain(to, 256)).read(to, 256).send(kCluster, drain(to, 256)).end_round();
  program.send(kCluster, fill(Side::kA, to + 248 * kWordBytes, 1));
  EXPECT_GT(run(program).report.settle_cycles(), 100);
  for (const Timing timing : kBothModes) {
    EXPECT_THAT(findings_text(run(program, {.timing = timing}).report, HazardClass::kWarning),
                IsEmpty());
  }
}

TEST(Interlock, GivesProgramOrderAtTheCostOfBankStalls) {
  Program program;
  program.machine().dram_read_latency = 1;
  multiply(program, kCluster, gemm(32, 32, 3));
  ClusterInstruction chained = gemm(32, 32, 3);
  chained.acc = true;
  multiply(program, kCluster, chained);
  Capture capture = program.send(kCluster, drain(program.output(256), 256)).capture();
  const Replay racing = run(capture);
  EXPECT_NE(racing.bytes, in_program_order(capture));
  EXPECT_EQ(finding_of(racing.report, "l1-write-waits"), nullptr);

  capture.machine.l1_interlock = true;
  const Replay locked = run(capture);
  const Replay fast = run(capture, {.timing = Timing::kFast});
  EXPECT_TRUE(same_bytes(locked.bytes, fast.bytes));
  EXPECT_EQ(finding_of(locked.report, kOverSweep), nullptr);
  EXPECT_EQ(finding_of(fast.report, kOverSweep), nullptr);
  EXPECT_GT(locked.report.cycles(), racing.report.cycles());
  EXPECT_NE(finding_of(locked.report, "l1-write-waits"), nullptr);
}

/// Each cycle that is added to `latency`, times `sign`, brings the two accesses a cycle closer.
void expect_an_exact_margin(const Program& program, const char* id, int Machine::*latency,
                            int sign) {
  Capture capture = program.capture();
  const Bytes right = in_program_order(capture);
  const auto margin_of = [&](const Report& report) {
    const auto found = std::ranges::find(report.margins, find_hazard(id), &Margin::hazard);
    return found != report.margins.end() ? *found : Margin{};
  };
  const Margin margin = margin_of(run(capture).report);
  ASSERT_GT(margin.slack, 0);
  EXPECT_FALSE(margin.guarded);

  capture.machine.*latency += sign * static_cast<int>(margin.slack);
  const Replay just_right = run(capture);
  EXPECT_TRUE(same_bytes(just_right.bytes, right));
  EXPECT_EQ(finding_of(just_right.report, id), nullptr);
  EXPECT_EQ(margin_of(just_right.report).slack, 0);

  capture.machine.*latency += sign;
  const Replay just_wrong = run(capture);
  EXPECT_FALSE(same_bytes(just_wrong.bytes, right));
  EXPECT_NE(finding_of(just_wrong.report, id), nullptr);
  EXPECT_EQ(margin_of(just_wrong.report).slack, -1);
}

TEST(Margin, OfAFillBehindASweepIsExact) {
  for (const bool pumped : {false, true}) {
    for (const auto& sweep : {gemm(16, 16, 2), gemm(2, 1, 60)}) {
      SCOPED_TRACE(to_string(sweep) + (pumped ? ", pumped" : ""));
      Program program;
      program.machine().pumped = pumped;
      program.machine().dram_read_latency = 600;
      multiply(program, kCluster, sweep);
      ClusterInstruction refill = fill(Side::kB, program.random_entries(1), 1);
      refill.eoff = sweep.nk - 1;
      program.send(kCluster, {refill, drain(program.output(256), sweep.gm * sweep.gn)});
      expect_an_exact_margin(program, kOverSweep, &Machine::dram_read_latency, -1);
    }
  }
}

TEST(Margin, OfAReadBehindAWriteIsExact) {
  Program program;
  program.machine().dram_read_latency = 200;
  const Address through = program.random_fp16(16);
  multiply(program, kCluster, gemm(4, 4, 1));
  program.send(kCluster, {drain(through, 16), fill(Side::kA, through + 8 * kWordBytes, 1),
                          gemm(1, 1, 1), drain(program.output(1), 1)});
  expect_an_exact_margin(program, "read-overtakes-write", &Machine::dram_write_latency, 1);
}

TEST(Margin, OfALoadBehindAVfillIsExact) {
  Program program;
  program.describe_memory(kCore, 4, program.random_fp16(1), 1);
  compute(program, {vfill(4), alu(VectorOp::kMov, 3, 0), vld(2, kL1Walk)});
  expect_an_exact_margin(program, "load-before-fill-lands", &Machine::dram_read_latency, 1);
}

TEST(Margin, EachFillHasOneAndTheTightestComesFirst) {
  Program program;
  for (const int side : {2, 6, 4}) {
    multiply(program, kCluster, gemm(side, side, 1, 0));
    program.send(kCluster, drain(program.output(1), 1));
  }
  program.send(kCluster, {gemm(4, 4, 1), fill(Side::kB, program.random_entries(1), 1)});
  const Report report = run(program).report;
  ASSERT_EQ(report.margins.size(), 5U);
  EXPECT_TRUE(std::ranges::is_sorted(report.margins, {}, &Margin::slack));
  EXPECT_EQ(report.margins.front().flit, 13);
  EXPECT_FALSE(report.margins.front().guarded);
  EXPECT_EQ(std::ranges::count(report.margins, true, &Margin::guarded), 4);
  EXPECT_THAT(run(program, {.timing = Timing::kFast}).report.margins, IsEmpty());
}

TEST(Margin, IsNotBlamedOnTimingWhereTheHostAwaitsEmittedWords) {
  Program program;
  set_up_core(program, kCore);
  program.upload(kCore, {vdrain(kOutput), kVhalt});
  ClusterInstruction last = drain_to_node(kCore, 0, 8, kAgent);
  last.fuse = true;
  multiply(program, kCluster, emitting(gemm(4, 2, 2), last));
  program.send(kCluster, last).expect_acks(kCore, 1).await(kCore).send(kCore, run_from(0));
  const Report report = run(program).report;
  EXPECT_FALSE(report.program_is_wrong());
  EXPECT_THAT(margins_text(report), Not(HasSubstr("by timing alone")));
}

class HazardCommand : public testing::Test {
 protected:
  CommandResult on(const char* id, const char* command, std::vector<std::string> flags = {}) {
    sandbox_.save(id, triggering(id));
    flags.insert(flags.begin(), {command, id, "--report", "report.json"});
    CommandResult result = sandbox_.ktsim(flags);
    result.out += result.err;
    return result;
  }
  [[nodiscard]] nlohmann::json hazards() const {
    return nlohmann::json::parse(sandbox_.read("report.json")).at("hazards");
  }

  const Sandbox sandbox_;
};

TEST_F(HazardCommand, FailsOnAnErrorAndOnAnErratumThatDoesHarm) {
  const CommandResult timed = on(kOverSweep, "run");
  EXPECT_EQ(timed.status, 1);
  EXPECT_THAT(timed.err, HasSubstr("error[fill-over-live-sweep]: cluster (1,1), round 0, cycle"));
  EXPECT_EQ(hazards().at(0).at("certain"), true);

  const CommandResult checked = on(kOverSweep, "check");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, HasSubstr("round 0, under some timing"));
  EXPECT_THAT(checked.out, HasSubstr("Only a timed run can tell"));
  const nlohmann::json found = hazards();
  EXPECT_EQ(found.at(0).at("id"), kOverSweep);
  EXPECT_EQ(found.at(0).at("class"), "error");
  EXPECT_EQ(found.at(0).at("certain"), false);
  EXPECT_EQ(on(kOverSweep, "run", {"--mode", "fast"}).status, 1);
  EXPECT_EQ(hazards(), found);

  EXPECT_EQ(on("unaligned-address", "check").status, 1);
  EXPECT_THAT(on("exp2-wraps", "run", {"-q"}).err, HasSubstr("add --allow exp2-wraps"));
  for (const char* id : {"walk-exhausted", "small-tile-pacing"}) {
    EXPECT_EQ(on(id, "run").status, 0) << id;
  }
}

TEST_F(HazardCommand, AllowHidesAFindingButKeepsItInTheReport) {
  const CommandResult result =
      on(kOverSweep, "run", {"--allow", "exp2-wraps,fill-over-live-sweep"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, AllOf(Not(HasSubstr("error[")), HasSubstr("1 allowed")));
  EXPECT_EQ(hazards().at(0).at("allowed"), true);
  EXPECT_EQ(on(kOverSweep, "run", {"--allow", "exp2-wraps"}).status, 1);
  EXPECT_EQ(on("fill-count-wrap", "run", {"--allow", "fill-count-wrap"}).status, 1) << "a hang";
}

TEST_F(HazardCommand, FatalFailsOnAnyClassCertainOrNot) {
  for (const char* id : {kOverSweep, "exp2-wraps", "walk-exhausted", "small-tile-pacing"}) {
    const CommandResult result = on(id, "check", {"--fatal", id, "--allow", id});
    EXPECT_EQ(result.status, 1) << id;
    EXPECT_THAT(result.out, HasSubstr(id));
  }
  EXPECT_EQ(on("walk-exhausted", "run", {"--fatal", kOverSweep}).status, 0);
}

TEST_F(HazardCommand, ShowsCostsAndMarginsOnRequestAndChecksNothingOnRequest) {
  constexpr const char* kPacing = "small-tile-pacing";
  EXPECT_THAT(on(kPacing, "run").out, Not(HasSubstr("performance[")));
  EXPECT_THAT(on(kPacing, "run", {"--performance"}).out, HasSubstr("performance[small-tile"));
  EXPECT_THAT(on(kOverSweep, "run").out, Not(HasSubstr("margin[")));
  EXPECT_THAT(on(kOverSweep, "run", {"--margins"}).out, HasSubstr("margin[fill-over-live-sweep]"));
  EXPECT_EQ(on(kOverSweep, "run", {"--no-check"}).status, 0);
  EXPECT_THAT(hazards(), IsEmpty());
}

TEST_F(HazardCommand, ExplainsAnIdOrListsThemAll) {
  const HazardEntry& entry = entry_of(Hazard::kExp2Wraps);
  const CommandResult one = sandbox_.ktsim({"explain", "exp2-wraps"});
  EXPECT_EQ(one.status, 0);
  for (const std::string_view part :
       {std::string_view("erratum[exp2-wraps]"), entry.trigger, entry.effect, entry.fix}) {
    EXPECT_THAT(one.out, HasSubstr(std::string(part)));
  }
  EXPECT_EQ(lines_of(sandbox_.ktsim({"explain"}).out).size(), hazard_catalogue().size());
}

TEST(HazardsPage, ListsEveryId) {
  const std::string page = read_text(KTSIM_SOURCE_DIR "/docs/hazards.md");
  for (const HazardEntry& entry : hazard_catalogue()) {
    EXPECT_THAT(page, HasSubstr("`" + std::string(entry.id) + "`"));
  }
}

TEST_F(HazardCommand, RefusesAnUnknownIdAndNamesTheNearest) {
  for (const CommandResult& result :
       {sandbox_.ktsim({"explain", "exp-wraps"}), on(kOverSweep, "run", {"--allow", "exp-wraps"}),
        on(kOverSweep, "check", {"--fatal", "exp-wraps"})}) {
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("the nearest is 'exp2-wraps'"));
  }
}

class RecordedHazards : public testing::TestWithParam<Recording> {};

TEST_P(RecordedHazards, AreNamedAndASoundProgramIsNotAccused) {
  const Capture capture = load_capture(GetParam().directory);
  const Expectation expected = GetParam().expectation();
  const Report timed = run(capture).report;
  const Report fast = run(capture, {.timing = Timing::kFast}).report;
  for (const std::string& id : expected.hazards) {
    EXPECT_NE(finding_of(fast, id), nullptr) << id;
    if (expected.timing_dependent && !expected.harmless) {
      EXPECT_NE(finding_of(timed, id), nullptr) << id;
    }
  }
  // A directed program may read what it has not written, or fault on purpose.
  const std::string group = GetParam().directory.parent_path().filename();
  const bool sound = expected.hazards.empty() && expected.outcome == "ok" && group != "directed";
  if (!sound && !expected.harmless && group != "kernels") return;
  for (const Report* report : {&timed, &fast}) {
    SCOPED_TRACE(findings_text(*report, HazardClass::kErratum));
    EXPECT_TRUE(std::ranges::none_of(report->hazards, [](const Finding& finding) {
      return finding.hazard_class == HazardClass::kError && finding.certain;
    }));
    if (sound || (expected.harmless && report == &timed)) {
      EXPECT_FALSE(report->program_is_wrong());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, RecordedHazards, testing::ValuesIn(recordings()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace ktsim::test
