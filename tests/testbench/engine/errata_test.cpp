// Each erratum's switch, on and off, in both modes.
#include <gtest/gtest.h>

#include "tests/support/program.h"

namespace ktsim::test {
namespace {

using enum VectorOp;
using Values = std::vector<std::uint16_t>;
using Switch = bool Errata::*;

// As fp16.
constexpr std::uint16_t kOne = 0x3C00;
constexpr std::uint16_t kTwo = 0x4000;
constexpr std::uint16_t kFour = 0x4400;

Replay run_with(Program program, Switch erratum, bool on, Timing timing) {
  program.machine().errata.*erratum = on;
  Replay replay = run(program, {.timing = timing});
  EXPECT_EQ(replay.report.outcome(), Outcome::kOk) << problems_text(replay.report);
  return replay;
}

/// Runs `body` with ones in V1, twos in V2 and zeros in the others, and reads V0 as `type`.
Program vector_program(const Kernel& body, DataType type = DataType::kFp16) {
  Program program;
  Kernel kernel;
  kernel.set_scalar(1, 0x3F'8000).set_scalar(2, 0x40'0000);
  for (const int index : {1, 2}) {
    kernel.add({.op = kBcast, .vd = index, .va = index, .sa = Source::kScalar});
  }
  kernel.add(body).add({vst(0, 0, 0, type), vdrain(1), kVhalt});
  program.describe_l1(kCore, 0, 16).describe_memory(kCore, 1, program.output(8), 8);
  return program.launch(kCore, kernel);
}

/// For an erratum that does not turn on timing: element `index` with it and without it.
void expect_element(Switch erratum, const Program& program, std::uint16_t with,
                    std::uint16_t without, std::size_t index = 0) {
  for (const Timing timing : kBothModes) {
    EXPECT_EQ(run_with(program, erratum, true, timing).fp16().at(index), with);
    EXPECT_EQ(run_with(program, erratum, false, timing).fp16().at(index), without);
  }
}

/// For a missing interlock: only the timed mode shows it, and turning it off costs a stall.
void expect_interlock(Switch erratum, const Program& program, std::uint16_t right) {
  const Replay with = run_with(program, erratum, true, Timing::kTimed);
  const Replay without = run_with(program, erratum, false, Timing::kTimed);
  const Values wanted(128, right);
  EXPECT_NE(with.fp16(), wanted);
  EXPECT_EQ(without.fp16(), wanted);
  const auto waited = [](const Replay& replay) {
    return replay.report.profile->units.front()[Use::kDependency];
  };
  EXPECT_GT(waited(without), waited(with));
  for (const bool on : {true, false}) {
    EXPECT_EQ(run_with(program, erratum, on, Timing::kFast).fp16(), wanted);
  }
}

constexpr VectorInstruction masked(VectorInstruction word, int pr, int pm) {
  word.pr = pr;
  word.pm = pm;
  return word;
}

constexpr VectorInstruction chained(VectorOp op, int vd) {
  return {.op = op, .vd = vd, .sa = Source::kChain, .sb = Source::kChain, .sc = Source::kChain};
}

constexpr VectorInstruction kSetP1 = masked(alu(kCmpLt, 9, 1, 2, 9), 1, 0);
constexpr VectorInstruction kS3ToV0{.op = kBcast, .va = 3, .sa = Source::kScalar};

TEST(Errata, AnyAllStaleSelect) {
  const Kernel body{kSetP1,
                    vsetmode(Mode::kFlat),
                    alu(kMov, 5, 1),
                    {.op = kRed, .vd = 3, .pr = 1, .kind = Reduction::kAll},
                    kS3ToV0};
  expect_element(&Errata::any_all_stale_select, vector_program(body), 0, kOne);
}

TEST(Errata, Exp2Wraps) {
  // 2 to the -250 comes out as 2 to the 6.
  const Kernel body =
      Kernel().set_scalar(3, 0xC3'7A00).add({.op = kExp2, .va = 3, .sa = Source::kScalar});
  expect_element(&Errata::exp2_wraps, vector_program(body), 0x5400, 0);
}

TEST(Errata, ExpsumStaleMask) {
  const Kernel body{masked(alu(kMov, 5, 1), 0, 1),
                    vsetmode(Mode::kTree),
                    {.op = kRed, .vd = 3, .va = 2, .kind = Reduction::kExpSum}};
  expect_element(&Errata::expsum_stale_mask, vector_program(body), 0, kFour);
}

TEST(Errata, Fp16ConvertLags) {
  const Program program =
      vector_program({alu(kMov, 5, 2), {.op = kCvt, .va = 1, .dt = DataType::kFp16}});
  expect_element(&Errata::fp16_convert_lags, program, kTwo, kOne);
  expect_element(&Errata::fp16_convert_lags, program, kOne, kOne, 16);
}

TEST(Errata, Fp32StoreDropsLowHalf) {
  // The upper half of the first fp32 in the chunk's second word.
  expect_element(&Errata::fp32_store_drops_low_half,
                 vector_program({alu(kMov, 0, 1)}, DataType::kFp32), 0, 0x3F80, 17);
}

TEST(Errata, MultiplyTieRoundsAway) {
  Kernel body;
  body.set_scalar(3, 0x3F'8003).set_scalar(4, 0x3F'C000);
  body.add({.op = kMul, .va = 3, .vb = 4, .sa = Source::kScalar, .sb = Source::kScalar});
  expect_element(&Errata::multiply_tie_rounds_away, vector_program(body, DataType::kFp32), 0x0500,
                 0x0400);
}

TEST(Errata, ShuffleNotPredicated) {
  expect_element(&Errata::shuffle_not_predicated, vector_program({masked(alu(kShuf, 0, 2), 0, 1)}),
                 kTwo, 0);
}

TEST(Errata, PredicateNotReady) {
  expect_interlock(&Errata::predicate_not_ready,
                   vector_program({kSetP1, masked(alu(kMov, 0, 2), 1, 1)}), kTwo);
}

TEST(Errata, ChainOperandsReplaced) {
  const Kernel body{vsetmode(Mode::kD2), alu(kMov, 0, 2), chained(kMul, 0), alu(kMov, 5, 1, 1, 1),
                    chained(kNeg, 5)};
  expect_interlock(&Errata::chain_operands_replaced, vector_program(body), kFour);
}

TEST(Errata, D4ScoreboardWraps) {
  const auto copy = [](int to, int from) {
    return Kernel{alu(kMov, to, from), chained(kMov, to), chained(kMov, to), chained(kMov, to)};
  };
  const Kernel body = Kernel{vsetmode(Mode::kD4)}.add(copy(5, 2)).add(copy(0, 5));
  expect_interlock(&Errata::d4_scoreboard_wraps, vector_program(body), kTwo);
}

TEST(Errata, PumpOddNk) {
  // Three blocks of ones sum to 96. The entries behind them hold twos, and give 128 for 32.
  Program program;
  program.machine().pumped = true;
  const Address ones = program.constant_fp16(15 * kFp16EntryWords, kOne);
  const Address twos = program.constant_fp16(kFp16EntryWords, kTwo);
  ClusterInstruction behind = fill(Side::kA, twos, 1);
  behind.eoff = 3;
  program.send(kCluster, {fill(Side::kA, ones, 3), behind, fill(Side::kB, ones, 15), gemm(1, 5, 3),
                          drain(program.output(2), 2)});
  for (const Timing timing : kBothModes) {
    const Values with = run_with(program, &Errata::pump_odd_nk, true, timing).fp16();
    const Values without = run_with(program, &Errata::pump_odd_nk, false, timing).fp16();
    EXPECT_EQ(without, Values(32, with.at(16)));
    EXPECT_GT(with.at(0), without.at(0));
  }
}

TEST(Errata, PumpZeroBlock) {
  Program program;
  program.machine().pumped = true;
  // The second entry of each side is memory that was never written.
  const Address small = program.constant_fp16(kFp16EntryWords, 0x2000);
  program.allocate(kFp16EntryWords);
  program.send(kCluster, {fill(Side::kA, small, 2), fill(Side::kB, small, 2), gemm(1, 1, 2),
                          drain(program.output(1), 1)});
  for (const Timing timing : kBothModes) {
    EXPECT_EQ(run_with(program, &Errata::pump_zero_block, true, timing).fp16().at(0), 0);
    // 32 times 2 to the -14, within the quantiser's error.
    EXPECT_NEAR(run_with(program, &Errata::pump_zero_block, false, timing).fp16().at(0), 0x1800,
                32);
  }
}

TEST(Errata, CompletionBeforeData) {
  Program cluster;
  cluster.send(kCluster, {fill(Side::kA, cluster.random_entries(8), 8),
                          fill(Side::kB, cluster.random_entries(8), 8), gemm(8, 8, 1),
                          drain(cluster.output(64), 64)});
  constexpr Switch kErratum = &Errata::completion_before_data;
  for (const Program& program : {cluster, vector_program({alu(kMov, 0, 1)})}) {
    const Replay with = run_with(program, kErratum, true, Timing::kTimed);
    const Replay without = run_with(program, kErratum, false, Timing::kTimed);
    EXPECT_GT(with.report.settle_cycles(), 50);
    EXPECT_EQ(without.report.settle_cycles(), 0);
    EXPECT_GE(without.report.cycles(), with.report.cycles() + with.report.settle_cycles());
    EXPECT_EQ(without.bytes, with.bytes);
    for (const bool on : {true, false}) {
      EXPECT_EQ(run_with(program, kErratum, on, Timing::kFast).bytes, with.bytes);
    }
  }
}

static_assert(sizeof(Errata) == 15, "each erratum has a test here, or for the mover in its own");

}  // namespace
}  // namespace ktsim::test
