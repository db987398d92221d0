// Generated programs are legal, repeatable and within the limits asked for; coverage counts them.
#include "testbench/gen/generate.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "testbench/gen/coverage.h"
#include "tests/support/program.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;
using enum VectorOp;

using Names = std::set<std::string>;

Names hit(const CoverGroup& group, std::string_view name) {
  Names names;
  const auto point = std::ranges::find(group.points, name, &CoverPoint::name);
  for (const auto& bin :
       group.points.at(static_cast<std::size_t>(point - group.points.begin())).bins) {
    if (bin.hits > 0) names.insert(bin.name);
  }
  return names;
}

Coverage coverage_of(gen::Options options, std::uint64_t seeds) {
  Coverage coverage;
  for (options.seed = 1; options.seed <= seeds; ++options.seed) {
    coverage.add(gen::generate(options).capture, {.timing = Timing::kFast});
  }
  return coverage;
}

/// The errata that do the same harm under any timing.
bool is_harmless(const Finding& finding) {
  using enum Hazard;
  constexpr std::array kHarmless{
      kWalkExhausted,    kPumpZeroBlock,        kFp32StoreDropsLowHalf, kFp16ConvertLags,
      kExp2Wraps,        kAnyAllStaleSelect,    kExpsumStaleMask,       kShuffleNotPredicated,
      kNonFiniteOperand, kMultiplyTieRoundsAway};
  return finding.hazard_class == HazardClass::kPerformance ||
         std::ranges::count(kHarmless, finding.hazard) != 0;
}

TEST(Generator, ProgramsAreLegalAndReadNothingUnwritten) {
  Machine tiny;
  tiny.l1_banks = tiny.dram_gib = 1;
  tiny.l1_bank_entries = tiny.tile_capacity = 4;
  const std::vector<gen::Options> kinds{{},
                                        {.machine = {.pumped = false}},
                                        {.machine = tiny},
                                        {.rounds = 1, .length = gen::kLongestArithmetic},
                                        {.plain = true},
                                        {.opcodes = {kAdd, kCmpEq, kSetMode, kCvt}},
                                        {.faults = true},
                                        {.machine = Program().machine(), .faults = true}};
  for (std::uint64_t seed = 0; seed < 3 * kinds.size(); ++seed) {
    gen::Options options = kinds[seed % kinds.size()];
    options.seed = seed;
    SCOPED_TRACE(flags_text(options));
    const Capture capture = gen::generate(options).capture;
    const Replay timed = run(capture);
    const Replay fast = run(capture, {.timing = Timing::kFast});
    EXPECT_TRUE(same_bytes(timed.bytes, fast.bytes));
    for (const Report* report : {&timed.report, &fast.report}) {
      EXPECT_EQ(report->outcome(), options.faults ? Outcome::kFault : Outcome::kOk);
      EXPECT_EQ(report->verdict(), Verdict::kSound);
      for (const Finding& finding : report->hazards) {
        const bool provoked = options.faults && finding.hazard == Hazard::kBurstOutOfRange;
        EXPECT_TRUE(provoked || is_harmless(finding)) << finding.message;
      }
    }
  }
}

TEST(Generator, AFewDozenSeedsCoverEveryOpcodeAndOnRequestEveryFault) {
  const Coverage calm = coverage_of({}, 24);
  EXPECT_EQ(calm.opcodes.total(), 32 + 3 + 3);
  EXPECT_EQ(calm.opcodes.covered(), calm.opcodes.total());
  EXPECT_GT(calm.modes.covered(), calm.modes.total() * 9 / 10);
  EXPECT_GT(calm.fields.covered(), calm.fields.total() * 9 / 10);
  EXPECT_EQ(calm.faults.covered(), 0);

  const Coverage faulty = coverage_of({.rounds = 1, .faults = true}, 1);
  EXPECT_EQ(faulty.faults.total(), 9 + 1);
  EXPECT_EQ(faulty.faults.covered(), faulty.faults.total());
}

TEST(Generator, ReachesTheEndsOfItsFieldsAndEachCornerOfARounding) {
  const Coverage coverage = coverage_of({}, 24);
  EXPECT_THAT(hit(coverage.ranges, "passes of a loop"),
              testing::IsSupersetOf({"0", "16..31", "512..1023"}));
  EXPECT_THAT(hit(coverage.ranges, "words of a VDRAIN"), testing::IsSupersetOf({"1", "256"}));
  EXPECT_THAT(hit(coverage.ranges, "offset of a VLD"),
              testing::IsSupersetOf({"-8191..-4096", "4096..8190"}));
  EXPECT_THAT(hit(coverage.ranges, "entries of a FILL"), testing::Contains("255"));
  EXPECT_EQ(coverage.dependencies.covered(), coverage.dependencies.total());
  EXPECT_EQ(hit(coverage.rounding, "sum").size(), 10U);
  EXPECT_EQ(hit(coverage.rounding, "store as fp16").size(), 8U);
}

TEST(Generator, WeightsAndPassesBoundWhatComes) {
  gen::Options options{.passes = 5, .units = gen::Units::kCores};
  for (const char* weight : {"vfma=0", "Reduction = 0", "compare=0", "rounding=0", "long_loop=200"})
    options.weights.set(weight);
  const Coverage coverage = coverage_of(options, 3);
  EXPECT_THAT(hit(coverage.opcodes, "kernel"),
              Not(testing::Contains(testing::AnyOf("VFMA", "VRED"))));
  EXPECT_THAT(hit(coverage.ranges, "passes of a loop"), ElementsAre("0", "1", "2..3", "4..7"));
  EXPECT_THAT(flags_text(options), HasSubstr("--weight VFMA=0,compare=0,long-loop=200,"));
}

TEST(Coverage, SortsARoundingAndADependencyIntoTheirBins) {
  const auto bins_of = [](std::uint32_t first, std::uint32_t second) {
    Kernel kernel;
    kernel.set_scalar(0, first).set_scalar(1, second);
    kernel.add({{kAdd, 1, 0, 0, 1, Source::kScalar, Source::kScalar, Source::kScalar},
                kVbar,
                alu(kMul, 2, 3, 1),
                kVhalt});
    Coverage coverage;
    coverage.add(Program().launch(kCore, kernel).capture());
    EXPECT_THAT(hit(coverage.dependencies, "ALU to operand b"), ElementsAre("2"));
    EXPECT_THAT(hit(coverage.dependencies, "ALU to operand a"), IsEmpty());
    return hit(coverage.rounding, "sum");
  };
  constexpr std::uint32_t kHalfPlace = 0x37'8000;
  EXPECT_THAT(bins_of(0x3F'8000, kHalfPlace), ElementsAre("tie at even"));
  EXPECT_THAT(bins_of(0x3F'FFFF, kHalfPlace), ElementsAre("carry", "tie at odd"));
  EXPECT_THAT(bins_of(0x3F'8000, kHalfPlace + 1), ElementsAre("up"));
  EXPECT_THAT(bins_of(0x3F'8000, 0x01'0000), ElementsAre("down"));
  EXPECT_THAT(bins_of(0x3F'8001, 0xBF'8000), ElementsAre("cancellation", "exact"));
}

TEST(Generator, KeepsToTheOpcodesAndUnitsAskedFor) {
  const Coverage coverage = coverage_of({.units = gen::Units::kCores, .opcodes = {kFma, kInv}}, 4);
  EXPECT_THAT(hit(coverage.opcodes, "cluster"), IsEmpty());
  EXPECT_THAT(
      hit(coverage.opcodes, "kernel"),
      UnorderedElementsAre("VFMA", "VINV", "VFILL", "VBAR", "VLD", "VST", "VDRAIN", "VHALT"));
  EXPECT_THAT(hit(coverage.fields, "VFMA sb"), UnorderedElementsAre("vector", "constant"));
  EXPECT_THAT(hit(coverage_of({.units = gen::Units::kClusters}, 2).opcodes, "vector core"),
              IsEmpty());
}

TEST(Generator, PlainProgramsHaveNoChainsPredicatesFp32OrPeers) {
  const Coverage coverage = coverage_of({.plain = true, .faults = true}, 8);
  EXPECT_THAT(hit(coverage.fields, "VSETMODE mode"), ElementsAre("FLAT", "TREE"));
  EXPECT_THAT(hit(coverage.fields, "VADD pm"), ElementsAre("0"));
  EXPECT_THAT(hit(coverage.fields, "VCMPLT pr"), IsEmpty());
  EXPECT_THAT(hit(coverage.fields, "VLD dt"), ElementsAre("fp16"));
  EXPECT_THAT(hit(coverage.fields, "FILL npeer"), ElementsAre("0"));
  EXPECT_THAT(hit(coverage.modes, "DRAIN target"), ElementsAre("memory port"));
  EXPECT_THAT(hit(coverage.modes, "VDRAIN target"), ElementsAre("memory port"));
}

TEST(Coverage, CountsWhatRunsAndNotWhatIsUploaded) {
  Program program;
  VectorInstruction second = alu(kMul, 2, 0);
  second.sa = second.sb = second.sc = Source::kChain;
  program.launch(kCore, Kernel{vsetmode(Mode::kD2)}
                            .repeat(3, {alu(kAdd, 1, 0), second})
                            .add({kVhalt, alu(kSub, 1, 0)}));
  for (const Timing timing : kBothModes) {
    Coverage coverage;
    coverage.add(program.capture(), {.timing = timing});
    EXPECT_THAT(hit(coverage.opcodes, "kernel"),
                UnorderedElementsAre("VSETMODE", "VSETI", "VLOOP", "VADD", "VMUL", "VHALT"));
    EXPECT_THAT(hit(coverage.modes, "VMUL lanes"), ElementsAre("D2 stage 1"));
    EXPECT_THAT(hit(coverage.fields, "VMUL vd"), ElementsAre("2"));
    EXPECT_THAT(coverage_json_text(coverage), HasSubstr(R"("VMUL": 3)"));
  }
}

/// The sums change with any change to the generator, and must with nothing else: not with the
/// compiler, nor with its library.
TEST(GenCommand, ASeedGivesTheSameFilesEverywhere) {
  const Sandbox sandbox;
  ASSERT_EQ(sandbox
                .ktsim({"gen", "--seed", "7", "--rounds", "20", "--faults", "--set", "pumped=false",
                        "--set", "errata.shuffle-not-predicated=true", "-o", "a"})
                .status,
            0);
  EXPECT_EQ(sandbox.shell("tail -n +4 a/capture.json | cat - a/data.bin | cksum").out,
            "585907118 2084644\n");
}

TEST(GenCommand, WritesACaptureThatRunsChecksAndIsCovered) {
  const Sandbox sandbox;
  ASSERT_EQ(sandbox.ktsim({"gen", "--machine", "min", "-o", "new/a/"}).status, 0);
  const std::string first = sandbox.read("new/a/capture.json");
  sandbox.write("new/a/notes", "mine");
  ASSERT_EQ(
      sandbox.ktsim({"gen", "--machine", "min", "--seed", "2", "--force", "-o", "new/a"}).status,
      0);
  EXPECT_NE(sandbox.read("new/a/capture.json"), first);
  EXPECT_EQ(sandbox.shell("ls -A new/a").out, "capture.json\ndata.bin\nnotes\n");
  EXPECT_EQ(sandbox.ktsim({"run", "new/a"}).status, 0);
  EXPECT_EQ(sandbox.ktsim({"check", "new/a"}).status, 0);

  const CommandResult result = sandbox.ktsim({"coverage", "new/a", "new/a", "--report", "c.json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("coverage of 2 captures"));
  EXPECT_THAT(result.out, HasSubstr("holes in faults"));
  EXPECT_THAT(sandbox.read("c.json"), HasSubstr(R"("format": "ktsim-coverage")"));
  EXPECT_EQ(sandbox.ktsim({"coverage", "new/a", "missing", "--report", "d.json"}).status, 2);
  EXPECT_FALSE(sandbox.has("d.json"));
}

TEST(GenCommand, RefusesWhatItCannotDoAndLeavesNothing) {
  const Sandbox sandbox;
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"$ktsim gen -o a --opcodes VFOO", "'VFOO' is none of VMOV"},
           {"$ktsim gen -o a --opcodes vloop", "VLOOP needs VSETI"},
           {"$ktsim gen -o a --opcodes VCMPLT,VSETMODE --plain", "--plain rules out"},
           {"$ktsim gen -o a --seed -1", "--seed"},
           {"$ktsim gen -o a --length 401", "--length"},
           {"$ktsim gen -o a --units vector --set 'map=xxx nul xxx/mag mat nul/xxx nul xxx'",
            "no unit of that kind"},
           {"$ktsim gen -o a --set instruction_queue_depth=2", "instruction-queue-deadlock"},
           {"ulimit -f 8; $ktsim gen -o a", "a: cannot write the capture"}}) {
    const CommandResult result = sandbox.shell(command);
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_FALSE(sandbox.has("a"));
    EXPECT_THAT(sandbox.shell("ls -A").out, Not(HasSubstr(".ktsim")));
  }
}

}  // namespace
}  // namespace ktsim::test
