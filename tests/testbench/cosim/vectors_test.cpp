// `ktsim export`, and its files played at the small vector core under Icarus.
#include "testbench/cosim/vectors.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "isa/mesh/unit_protocol.h"
#include "isa/numerics/alu.h"
#include "isa/numerics/fp16.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view kBench =
    R"("$source"/examples/readmemh/bench.sv "$source"/testbench/rtl/ktsim_vector_player.sv )"
    R"("$source"/examples/rtl/small_*.sv)";

std::size_t count_of(const StreamCounts& counts, Stream stream) {
  return counts[static_cast<std::size_t>(stream)];
}

/// What each inbound flit of one type waits for in one stream.
std::vector<std::size_t> waits_of(const PortVectors& vectors, FlitType type, Stream stream) {
  std::vector<std::size_t> waits;
  for (const auto& each : vectors.stimulus) {
    if (each.flit.header.type == type) waits.push_back(count_of(each.waits, stream));
  }
  return waits;
}

Program copying(int words) {
  Program program;
  program.describe_memory(kCore, 0, program.random_fp16(words), words)
      .describe_memory(kCore, 1, program.output(words), words)
      .launch(kCore, {vfill(0), kVbar, vdrain(1), kVhalt});
  return program;
}

TEST(Vectors, MemoryWaitsOnlyForTheRequestThatItAnswers) {
  const PortVectors vectors = record_vectors(copying(4).capture(), kCore);
  EXPECT_THAT(waits_of(vectors, FlitType::kReadResponse, Stream::kReads),
              testing::ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(waits_of(vectors, FlitType::kWriteAck, Stream::kWrites),
              testing::ElementsAre(2, 4, 6, 8));
}

TEST(Vectors, AllEntriesOfAFillWaitForItsOneRequest) {
  Program program;
  const Address entries = program.random_entries(2);
  program.send(kCluster, {fill(Side::kA, entries, 2), fill(Side::kB, entries, 1)});
  std::vector<std::size_t> expected(std::size_t{2} * kEntryWords, 1);
  expected.insert(expected.end(), kEntryWords, 2);
  EXPECT_EQ(waits_of(record_vectors(program.capture(), kCluster), FlitType::kReadResponse,
                     Stream::kReads),
            expected);
}

TEST(Vectors, ARoundWaitsForAllOfTheOneBefore) {
  Program program = copying(4);
  const PortVectors first = record_vectors(program.capture(), kCore);
  program.end_round().send(kCore, run_from(0));
  const PortVectors both = record_vectors(program.capture(), kCore);
  EXPECT_EQ(both.stimulus.at(first.stimulus.size()).waits, first.counts());
}

TEST(Vectors, ARunWaitsForTheAcknowledgementsThatTheHostAwaited) {
  const PortVectors vectors =
      record_vectors(load_capture(example("recordings/linear_swish")), kCore);
  const std::size_t acks = count_of(vectors.counts(), Stream::kAcks);
  EXPECT_GT(acks, 0);
  EXPECT_EQ(waits_of(vectors, FlitType::kInstruction, Stream::kAcks).back(), acks);
}

TEST(Export, RefusesANodeWithNothingToTest) {
  const Sandbox sandbox;
  sandbox.write("file", "");
  for (const auto& [node, directory, message] : {
           std::tuple{"1", "out", "--node 1: the form is X,Y"},
           std::tuple{"0,1", "out", "no cluster or vector core; the units are"},
           std::tuple{"1,1", "out", "cluster (1,1) gets no flit"},
           std::tuple{"1,0", "file/out", "file/out: "},
           std::tuple{"1,0", "", "name is empty"},
       }) {
    const CommandResult result =
        sandbox.ktsim({"export", example("rtl/job"), "--node", node, "-o", directory});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_FALSE(sandbox.has("out"));
  }
}

TEST(Export, WritesTheVectorsOfAProgramThatFaults) {
  const Sandbox sandbox;
  EXPECT_EQ(
      sandbox.ktsim({"export", example("recordings/fault_4_opcode"), "--node", "1,0", "-o", "out"})
          .status,
      1);
  EXPECT_TRUE(sandbox.has("out/expected.hex"));
}

class Player : public testing::Test {
 protected:
  void SetUp() override {
    const CommandResult result =
        sandbox_.shell(fmt::format(R"({}"$ktsim" export "$source"/examples/rtl/job --node 1,0 )"
                                   "-o vectors && iverilog -g2012 -o bench {}",
                                   kInSource, kBench));
    ASSERT_EQ(result.status, 0) << result.err;
  }

  /// The simulator's output, after `passes` or `fails`.
  [[nodiscard]] std::string play(const std::string& plusargs,
                                 const std::string& first = ":") const {
    const CommandResult result = sandbox_.shell(first + " && vvp -n bench " + plusargs);
    return (result.status == 0 ? "passes: " : "fails: ") + result.out + result.err;
  }

  void use(const PortVectors& vectors) const { write_vectors(vectors, sandbox_.path("vectors")); }

 private:
  Sandbox sandbox_;
};

auto passes() { return testing::ContainsRegex("^passes: .* flits are right"); }
auto fails(const std::string& cause) {
  return testing::AllOf(testing::StartsWith("fails: "), HasSubstr(cause));
}

TEST_F(Player, PassesTheSmallCoreUnderAnyBackPressure) {
  for (const char* plusargs : {"", "+ktsim_stall=0", "+ktsim_stall=90 +ktsim_seed=7"})
    EXPECT_THAT(play(plusargs), passes());
}

TEST_F(Player, CatchesEachPlantedBug) {
  EXPECT_THAT(play("+bug=rounding"), fails("sends a wrong flit for vectors/expected.hex:"));
  EXPECT_THAT(play("+bug=drop"), fails("sends a wrong flit for vectors/expected.hex:"));
  EXPECT_THAT(play("+bug=handshake"), fails("does not hold its flit"));
  EXPECT_THAT(play("+bug=other"), fails("none of this core's bugs"));
}

TEST_F(Player, CatchesAFlitTooManyAndOneTooFew) {
  EXPECT_THAT(play("+ktsim_timeout=500",
                   "sed -i '$s/^0*/1/' vectors/counts.hex && "
                   "tail -1 vectors/expected.hex >last && cat last >>vectors/expected.hex"),
              fails("still to be sent: vectors/expected.hex:"));
  EXPECT_THAT(play("", "sed -i '/writes/s/^[0-9a-f]*/0/' vectors/counts.hex"),
              fails("a flit too many"));
}

TEST_F(Player, RefusesBadFilesAndSettings) {
  EXPECT_THAT(play("+ktsim_vectors=nowhere"), fails("cannot read nowhere/counts.hex"));
  EXPECT_THAT(play("+ktsim_stall=100"), fails("0 to 99"));
  EXPECT_THAT(play("", "sed -i '$d' vectors/expected.hex"), fails("expected.hex is cut short"));
  EXPECT_THAT(play("", "sed -i '$d' vectors/stimulus.hex"), fails("stimulus.hex is cut short"));
  EXPECT_THAT(play("", "sed -i '2s/^0/1/' vectors/counts.hex"), fails("needs a CAPACITY of"));
  EXPECT_THAT(play("", "sed -i '1s/1/2/' vectors/counts.hex"), fails("of version 2, not 1"));
}

TEST_F(Player, TheSmallCoreWalksAndFaultsAsTheModelDoes) {
  using enum VectorOp;
  Program program;
  const Address source = program.random_fp16(16);
  program.describe(kCore, 0, {source + kWordBytes, {{{-32, 2}, {64, 3}, {0, 0}, {192, 2}}}})
      .describe(kCore, 1, {Address{510}, {{{1, 2}, {3, 2}}}})
      .describe_memory(kCore, 2, program.output(12), 12)
      .describe_memory(kCore, 3, source, 257)
      .launch(kCore, {vfill(0, 506), kVbar, vld(0, 1, -2), vst(0, 1), vdrain(2, 506), kVhalt})
      .launch(kCore, {vld(0, 1, 0, DataType{3})})
      .launch(kCore, {{.op = kMov, .sa = Source::kChain}})
      .launch(kCore, {vfill(3)})
      .launch(kCore, Kernel().repeat(2, {alu(kLoop, 0, 0, 1)}))
      .launch(kCore, Kernel().set_length(129))
      // A RUN reports its cycles unless it ends the kick.
      .launch(kCore, {kVhalt})
      .send(kCore, run_from(0));
  use(record_vectors(program.capture(), kCore));
  EXPECT_THAT(play(""), passes());
}

TEST_F(Player, TheSmallCoreSaysWhatItIs) {
  const Flit question{{kCore, kAgent, FlitType::kControl, 9, true}, encode(Control{})};
  const Flit reply =
      control_reply_flit(kCore, question, {.kind = NodeKind::kVectorCore, .queue_depth = 512});
  PortVectors vectors;
  vectors.stimulus.assign(2, {question});
  vectors.streams[static_cast<std::size_t>(Stream::kOthers)].assign(2, {{reply}});
  use(vectors);
  EXPECT_THAT(play(""), passes());
}

TEST_F(Player, TheSmallCoreFaultsOnWhatItLacks) {
  Program program;
  program.launch(kCore, {alu(VectorOp::kExp2, 0, 0), kVhalt});
  use(record_vectors(program.capture(), kCore));
  EXPECT_THAT(play(""), fails("sent     0110600804000000ff"));
}

TEST(SmallCore, VerilatorHasNoWarning) {
  const CommandResult result =
      Sandbox().shell(fmt::format("{}verilator --lint-only -Wall --timing {}", kInSource, kBench));
  EXPECT_EQ(result.status, 0) << result.err;
}

/// An fp16 store hides five bits of a result, so the lane is checked apart from the core.
TEST(SmallCore, ItsLaneHasTheModelsBits) {
  constexpr int kCases = 10'000;
  Random random(1);
  const auto operand = [&] {
    const int exponent =
        random.pick({random.between(125, 129), random.between(125, 129), random.between(100, 145),
                     random.below(256), random.pick({0, 1, 254, 255})});
    const int fraction =
        random.pick({random.below(0x8000), random.below(0x8000), 1 << random.below(15), 0, 0x7FFF});
    return E8M15{static_cast<std::uint32_t>(random.below(2) << 23 | exponent << 15 | fraction)};
  };
  std::string cases;
  for (int index = 0; index < kCases; ++index) {
    const int op = random.between(0, static_cast<int>(LaneOp::kSel));
    const std::array operands{operand(), operand(), operand()};
    const auto [a, b, c] = operands;
    const Fp16 half{static_cast<std::uint16_t>(random.bits())};
    cases += fmt::format("{:x} {:x} {:x} {:x} {:x} {:x} {:x} {:x}\n", op, a.bits, b.bits, c.bits,
                         half.bits, numerics::alu_result(static_cast<LaneOp>(op), a, b, c, {}).bits,
                         numerics::widen_fp16(half).bits >> 8,
                         numerics::narrow_to_fp16(widen(a)).value.bits);
  }
  const Sandbox sandbox;
  sandbox.write("cases.hex", cases);
  const CommandResult result = sandbox.shell(
      std::string(kInSource) +
      R"(iverilog -g2012 -o bench "$source"/tests/testbench/cosim/small_lane_bench.sv )"
      R"("$source"/examples/rtl/small_lane.sv "$source"/examples/rtl/small_fp16.sv && vvp -n bench)");
  EXPECT_EQ(result.out, fmt::format("{} cases\n", kCases)) << result.err;
}

}  // namespace
}  // namespace ktsim::test
