// Each hazard of the catalogue is found where it is, in both modes, and not where it just is not.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "tests/support/same_bytes.h"
#include "tests/testbench/hazards/cases.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kStepLimit = 2000;

Replay run_in(Timing timing, const Capture& capture, Numerics numerics = Numerics::kRtl) {
  return run(capture, {.timing = timing, .numerics = numerics, .step_limit = kStepLimit});
}

std::string all_text(const Report& report) {
  return (report.timing == Timing::kTimed ? "timed:\n" : "fast:\n") +
         findings_text(report, HazardClass::kPerformance) + problems_text(report);
}

class EachHazard : public testing::TestWithParam<HazardCase> {};

TEST_P(EachHazard, IsFound) {
  const HazardCase& each = GetParam();
  for (const Timing timing : kBothModes) {
    const Report report = run_in(timing, each.capture(true)).report;
    SCOPED_TRACE(all_text(report));
    const Seen wanted = timing == Timing::kTimed ? each.timed : each.fast;
    const Finding* finding = finding_of(report, each.id);
    EXPECT_EQ(finding != nullptr, wanted != Seen::kNot);
    if (finding == nullptr) continue;
    // A race that this machine's timing saves has spoilt nothing.
    const bool saved =
        timing == Timing::kTimed && std::string_view(each.variant).starts_with("saved");
    const HazardClass hazard_class = saved ? HazardClass::kWarning : each.hazard_class;
    EXPECT_EQ(finding->hazard_class, hazard_class);
    EXPECT_EQ(finding->certain, wanted == Seen::kCertain);
    EXPECT_EQ(finding->fails, hazard_class == HazardClass::kError ||
                                  (hazard_class == HazardClass::kErratum && finding->certain));
    EXPECT_THAT(finding->message, HasSubstr(std::string(entry_of(finding->hazard).fix)));
  }
}

TEST_P(EachHazard, IsNotFoundInANearMiss) {
  const Capture capture = GetParam().capture(false);
  const Replay timed = run_in(Timing::kTimed, capture);
  const Replay fast = run_in(Timing::kFast, capture);
  for (const Report* report : {&timed.report, &fast.report}) {
    SCOPED_TRACE(all_text(*report));
    EXPECT_EQ(finding_of(*report, GetParam().id), nullptr);
    EXPECT_NE(report->outcome(), Outcome::kHang);
    EXPECT_TRUE(std::ranges::none_of(report->hazards, [](const Finding& finding) {
      return finding.hazard_class <= HazardClass::kErratum;
    }));
  }
  EXPECT_TRUE(same_bytes(timed.bytes, fast.bytes));
}

TEST_P(EachHazard, RunsTheSameUnchecked) {
  const Capture capture = GetParam().capture(true);
  for (const Timing timing : kBothModes) {
    const Replay checked = run_in(timing, capture);
    const Replay unchecked =
        run(capture, {.timing = timing, .step_limit = kStepLimit, .hazards = {.check = false}});
    EXPECT_TRUE(unchecked.report.hazards.empty());
    EXPECT_TRUE(same_bytes(checked.bytes, unchecked.bytes));
    EXPECT_EQ(checked.report.outcome(), unchecked.report.outcome());
    EXPECT_EQ(checked.report.cycles(), unchecked.report.cycles());
    EXPECT_EQ(checked.report.settle_cycles(), unchecked.report.settle_cycles());
  }
}

INSTANTIATE_TEST_SUITE_P(Catalogue, EachHazard,
                         testing::ValuesIn(hazard_cases().begin(), hazard_cases().end()),
                         [](const auto& test) {
                           std::string name = test.param.id;
                           if (*test.param.variant != '\0') (name += '_') += test.param.variant;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Catalogue, HasACaseForEachEntryThatARoundCanMeet) {
  // A tie is never reported, and a fault is no finding. `verdict_test.cpp` and
  // `card_parts_test.cpp` have the rest.
  using enum Hazard;
  const std::set others{kMultiplyTieRoundsAway,    kUnitFault,        kKickWhileRunning,
                        kDispatchStateOverwritten, kStagingOverflow,  kControlFlitDropped,
                        kMalformedWriteBurst,      kHostPartialWrite, kGatherIndexLags,
                        kNonFiniteOperand,         kFillDoneEarly,    kPacketNeverArrives};
  for (const HazardEntry& entry : hazard_catalogue()) {
    const bool has_case = std::ranges::any_of(hazard_cases(), [&](const HazardCase& each) {
      return each.id == entry.id && each.hazard_class == entry.hazard_class &&
             each.timed == Seen::kCertain;
    });
    EXPECT_EQ(has_case, !others.contains(entry.hazard)) << entry.id;
  }
}

TEST(Catalogue, ATieInAProductRoundsAwayAndIsNotReported) {
  // (1 + 3 ulp) * 1.5 is 1.5 + 4.5 ulp. Taking the 1.5 off leaves a value that fp16 holds.
  constexpr std::uint16_t kFiveUlp = 0x0900;
  constexpr std::uint16_t kFourUlp = 0x0800;
  Program program;
  Kernel body = Kernel().set_scalar(0, 0x3F'8003).set_scalar(1, 0x3F'C000);
  compute(
      program,
      body.add(
          {{.op = VectorOp::kMul, .vd = 2, .vb = 1, .sa = Source::kScalar, .sb = Source::kScalar},
           {.op = VectorOp::kSub, .vd = 2, .va = 2, .vc = 1, .sc = Source::kScalar}}));
  for (const bool erratum : {true, false}) {
    program.machine().errata.multiply_tie_rounds_away = erratum;
    for (const Timing timing : kBothModes) {
      const Replay replay = run(program, {.timing = timing});
      EXPECT_EQ(replay.fp16().at(0), erratum ? kFiveUlp : kFourUlp);
      EXPECT_EQ(finding_of(replay.report, "multiply-tie-rounds-away"), nullptr);
    }
  }
}

TEST(Catalogue, AnErratumThatIsOffIsNeitherSufferedNorReported) {
  const std::map<std::string_view, bool Errata::*> switches{
      {"any-all-stale-select", &Errata::any_all_stale_select},
      {"chain-operands-replaced", &Errata::chain_operands_replaced},
      {"completion-before-data", &Errata::completion_before_data},
      {"d4-scoreboard-wraps", &Errata::d4_scoreboard_wraps},
      {"exp2-wraps", &Errata::exp2_wraps},
      {"expsum-stale-mask", &Errata::expsum_stale_mask},
      {"fp16-convert-lags", &Errata::fp16_convert_lags},
      {"fp32-store-drops-low-half", &Errata::fp32_store_drops_low_half},
      {"predicate-not-ready", &Errata::predicate_not_ready},
      {"pump-odd-nk", &Errata::pump_odd_nk},
      {"pump-zero-block", &Errata::pump_zero_block},
      {"shuffle-not-predicated", &Errata::shuffle_not_predicated}};
  for (const HazardCase& each : hazard_cases()) {
    if (each.hazard_class != HazardClass::kErratum) continue;
    SCOPED_TRACE(each);
    const Capture flawed = each.capture(true);
    Capture fixed = flawed;
    fixed.machine.errata.*switches.at(each.id) = false;
    const Bytes right = run_in(Timing::kFast, fixed).bytes;
    EXPECT_EQ(run_in(Timing::kTimed, flawed).bytes != right, each.timed == Seen::kCertain);
    for (const Timing timing : kBothModes) {
      const Replay replay = run_in(timing, fixed);
      EXPECT_TRUE(same_bytes(replay.bytes, right));
      EXPECT_EQ(finding_of(replay.report, each.id), nullptr);
      EXPECT_EQ(finding_of(run_in(timing, flawed, Numerics::kReference).report, each.id), nullptr);
    }
  }
}

}  // namespace
}  // namespace ktsim::test
