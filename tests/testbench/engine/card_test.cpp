// A card that a driver works gives what a replay gives, and records what replays the same.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include "isa/base/error.h"
#include "testbench/input/capture_writer.h"
#include "tests/support/random_program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/engine/loader.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Attached {
  Attached(const Machine& machine, Timing timing)
      : card(machine, {{.timing = timing}, sandbox.path("job")}) {}

  /// As it is read back from a file.
  Capture recording() {
    card.settle();
    if (card.recording().ops.empty()) card.close();
    return load_capture(sandbox.path("job"));
  }

  Sandbox sandbox;
  Card card;
  HostBus bus{card, {}};
  Loader<HostBus> loader{bus};
};

/// All that a report says, but for its source and the numbers of its operations.
std::string essence(Report report) {
  for (RoundReport& round : report.rounds) round.op = 0;
  return to_json_text(report);
}

/// How often each hazard was met. Findings fold differently, since a driver's rounds have no names.
std::map<Hazard, std::uint64_t> sightings(const Report& report) {
  std::map<Hazard, std::uint64_t> counts;
  for (const Finding& finding : report.hazards) counts[finding.hazard] += finding.count;
  return counts;
}

Capture swish() { return load_capture(example("recordings/linear_swish")); }

class CardInBothModes : public testing::TestWithParam<Timing> {};
INSTANTIATE_TEST_SUITE_P(, CardInBothModes, testing::ValuesIn(kBothModes));

TEST_P(CardInBothModes, GivesTheBytesAndTheReportOfAReplayAndRecordsThem) {
  std::vector<Capture> captures{swish(), load_capture(example("single_buffered")),
                                load_capture(example("recordings/fault_4_opcode")),
                                load_capture(example("recordings/all_units_at_once"))};
  for (std::uint64_t seed = 1; seed <= 4; ++seed) captures.push_back(random_program(seed));
  for (const Capture& capture : captures) {
    SCOPED_TRACE(capture.source);
    const Replay replay = run(capture, {.timing = GetParam()});
    Attached attached(capture.machine, GetParam());
    EXPECT_EQ(attached.loader.run(capture), replay.bytes);
    const Report report = attached.card.report();
    EXPECT_EQ(report.cycles(), replay.report.cycles());
    EXPECT_EQ(report.outcome(), replay.report.outcome());
    EXPECT_EQ(sightings(report), sightings(replay.report));

    const Replay again = run(attached.recording(), {.timing = GetParam()});
    EXPECT_EQ(again.bytes, replay.bytes);
    EXPECT_EQ(again.report.cycles(), replay.report.cycles());
    EXPECT_THAT(attached.sandbox.read("job/capture.json"), HasSubstr(R"("version":3)"));
  }
}

TEST_P(CardInBothModes, RunsACaptureAsAReplayDoes) {
  const Capture capture = swish();
  Card card(capture.machine, {{.timing = GetParam()}});
  card.run(capture);
  EXPECT_EQ(essence(card.close()), essence(run(capture, {.timing = GetParam()}).report));
  EXPECT_THAT([&] { card.run(capture); }, ThrowsMessage<InputError>(HasSubstr("closed")));
  EXPECT_THAT([&] { card.recording(); }, ThrowsMessage<InputError>(HasSubstr("not asked")));
}

TEST_P(CardInBothModes, AnswersTheMailboxByTheNextReadAndCountsNoRoundForIt) {
  Attached attached(Program().machine(), GetParam());
  EXPECT_EQ(attached.loader.ask(kCluster, 0).value() >> 48, 0x4D47);
  EXPECT_EQ(attached.loader.ask(kCore, 0).value() >> 48, 0x5643);
  EXPECT_EQ(attached.loader.ask({2, 1}, 0), std::nullopt);
  EXPECT_THAT(attached.card.report().rounds, testing::IsEmpty());
  EXPECT_THAT(attached.recording().ops, testing::IsEmpty());
}

TEST_P(CardInBothModes, RecordsEveryAccessWhereArtifactsCannotSayWhatTheDriverDid) {
  Capture capture = swish();
  Attached attached(capture.machine, GetParam());
  Bytes bytes = attached.loader.run(capture);
  // An instruction through the mailbox, and a wait on the count of all signals.
  const Address to{0x4000};
  attached.loader.write(Register::kSigDone, 0);
  attached.loader.write_flit(Register::kTxFlit, encode(drain(to, 1)),
                             Header{kCluster, kAgent, FlitType::kInstruction}.packed());
  attached.loader.write(Register::kTxKick, 1);
  while (attached.loader.read(Register::kSigDone) != 1) {
  }
  Word drained;
  attached.bus.read_block(to.value, drained.bytes());
  EXPECT_NE(drained, Word{});
  bytes.insert(bytes.end(), drained.bytes().begin(), drained.bytes().end());

  const Capture recording = attached.recording();
  EXPECT_THAT(attached.sandbox.read("job/capture.json"), HasSubstr(R"("version":3)"));
  for (const Timing timing : kBothModes) EXPECT_EQ(run(recording, {.timing = timing}).bytes, bytes);
  EXPECT_EQ(run(recording, {.timing = GetParam()}).report.cycles(),
            attached.card.report().cycles());
}

TEST(CardRecording, IsWholeAfterEachAccessAndKeepsTheOneBefore) {
  const Sandbox sandbox;
  const Capture capture = swish();
  sandbox.save("job", capture);
  const std::string older = sandbox.read("job/capture.json");
  Card(capture.machine, {{}, sandbox.path("job")}).close();
  EXPECT_EQ(sandbox.read("job/capture.json"), older);

  Card card(capture.machine, {{.timing = Timing::kFast}, sandbox.path("job")});
  for (std::size_t runs = 1; runs <= 3; ++runs) {
    card.run(capture);
    const Capture so_far = load_capture(sandbox.path("job"));
    EXPECT_EQ(so_far.ops.size(), runs * capture.ops.size());
    EXPECT_EQ(so_far.timing, Timing::kFast);
    EXPECT_EQ(run(so_far).bytes, run(card.recording()).bytes);
  }
  EXPECT_EQ(sandbox.read("job/previous/capture.json"), older);
}

TEST_P(CardInBothModes, EndsAHopelessPollAndRecordsTheHang) {
  const Capture capture = load_capture(example("recordings/ack_to_non_agent"));
  Attached attached(capture.machine, GetParam());
  EXPECT_THAT(
      [&] { attached.loader.run(capture); },
      ThrowsMessage<HangError>(HasSubstr("polls for a signal that vector core (1,0) never sends")));
  EXPECT_EQ(attached.card.report().outcome(), Outcome::kHang);
  EXPECT_EQ(run(attached.recording(), {.timing = GetParam()}).report.outcome(), Outcome::kHang);
}

TEST_P(CardInBothModes, KeepsWhatTheUnitsOfAHungCaptureWaitFor) {
  const ClusterInstruction fused{.op = ClusterOp::kDrain, .n = 3, .fuse = true};
  const Capture stuck = Program().send(kCluster, fused).capture();
  Card card(stuck.machine, {{.timing = GetParam()}});
  for (int run = 0; run < 2; ++run) EXPECT_THROW(card.run(stuck), HangError);
  EXPECT_THAT(problems_text(card.report()), HasSubstr("fused DRAIN, with 0 of its 3 words"));
}

TEST_P(CardInBothModes, LetsAnIdleRegisterBeReadForEver) {
  Attached attached(Program().machine(), GetParam());
  attached.loader.run(swish());
  for (int read = 0; read < 1000; ++read) attached.loader.read(node_status_register(kCore));
  EXPECT_EQ(attached.card.report().outcome(), Outcome::kOk);
}

TEST(Card, LetsAnExceptionOutOfTheKernelAsItWasThrown) {
  struct Own {};
  const Capture capture = swish();
  Card card(capture.machine, {});
  card.context().events().subscribe<InstructionBegan>([](const auto& /*event*/) { throw Own(); });
  testing::TestPartResultArray reports;
  int caught = 0;
  {
    const testing::ScopedFakeTestPartResultReporter of_systemc(&reports);
    try {
      card.run(capture);
    } catch (const Own&) {
      ++caught;
    }
  }
  EXPECT_EQ(caught, 1);
  EXPECT_THAT([&] { card.run(capture); }, ThrowsMessage<InputError>(HasSubstr("earlier error")));
}

TEST(Card, RunsNothingOnceItHasBeenStopped) {
  const Capture capture = swish();
  int asked = 0;
  Card card(capture.machine,
            {{.timing = Timing::kFast, .should_stop = [&] { return ++asked > 5; }}});
  EXPECT_THROW(card.run(capture), Stopped);
  EXPECT_TRUE(card.report().stopped);
  EXPECT_THAT([&] { card.write_register(0, 0); },
              ThrowsMessage<InputError>(HasSubstr("interrupted")));
}

TEST(Card, RefusesACaptureForAMeshThatItLacksBeforeAnythingRuns) {
  Capture capture = swish();
  capture.ops.emplace_back(SetOp{.mesh = 1});
  Card card(capture.machine, {});
  const std::string place = "op " + std::to_string(capture.ops.size() - 1) + ": there is no mesh 1";
  EXPECT_THAT([&] { card.run(capture); }, ThrowsMessage<InputError>(HasSubstr(place)));
  EXPECT_THAT([&] { run(capture); }, ThrowsMessage<InputError>(HasSubstr(place)));
  EXPECT_THAT(card.report().rounds, testing::IsEmpty());
}

TEST(HostBus, QuantisesAnUploadAsAFillDoes) {
  for (const Side side : {Side::kA, Side::kB}) {
    Program program;
    const Address a = program.random_entries(1);
    const Address b = program.random_entries(1);
    const Address result = program.output(1);
    const auto product = [&](Program copy, const ClusterInstruction& last_fill) {
      return copy
          .send(kCluster, {fill(Side::kA, a, 1), fill(Side::kB, b, 1), last_fill, gemm(1, 1, 1),
                           drain(result, 1)})
          .capture();
    };
    const Address source = program.random_entries(1);
    ClusterInstruction prequantised = fill(side, Address{0x4000}, 1);
    prequantised.preq = true;
    const Capture capture = product(program, prequantised);

    Attached attached(capture.machine, Timing::kFast);
    const std::uint64_t aperture = side == Side::kA ? 4 : 5;
    attached.bus.write_block(1ULL << 39 | aperture << 32 | 0x4000,
                             std::get<WriteOp>(capture.ops[2]).bytes);
    EXPECT_EQ(attached.loader.run(capture), run(product(program, fill(side, source, 1))).bytes);
  }
}

TEST(HostBus, FindsEachWindowAndRefusesWhatIsInNone) {
  Attached attached(Program().machine(), Timing::kFast);
  HostBus& bus = attached.bus;
  EXPECT_EQ(bus.read64(0x4'0080'0010) & 0xFFFF, 288);
  EXPECT_EQ(bus.read64(0x4'0081'0010), 0);
  bus.write64(0xFFF0'0000, 7);

  attached.sandbox.write("board.json", R"({"ctrl_base": "0x800000", "ctrl_stride": "0x10000",
                                           "mem_window_shift": 40, "mem_window_offset": 1})");
  HostBus board(attached.card, load_windows(attached.sandbox.path("board.json"), {}));
  EXPECT_EQ(board.read64(0x80'0010) & 0xFFFF, 288);
  EXPECT_EQ(board.read64(0x100'FFF0'0000), 7);

  const auto refuses = [](const char* cause) {
    return ThrowsMessage<InputError>(HasSubstr(cause));
  };
  EXPECT_THAT([&] { board.read64(0x90'0000); }, refuses("in no window"));
  EXPECT_THAT([&] { bus.read64(1ULL << 36); }, refuses("in no window"));
  EXPECT_THAT([&] { bus.read64(0xFFFF'FFFC); }, refuses("4 GiB"));
  EXPECT_THAT([&] { bus.read64(0x4'0080'0004); }, refuses("whole registers"));
  EXPECT_THAT([&] { bus.write64(0x4'0081'0000, 0); }, refuses("no mesh 1"));
  EXPECT_THAT([&] { bus.read64(1ULL << 39); }, refuses("aperture 0"));
  EXPECT_THAT([&] { bus.write64(0x84ULL << 32, 0); }, refuses("whole entries"));
  attached.sandbox.write("old.json", R"({"clusters": []})");
  EXPECT_THAT([&] { load_windows(attached.sandbox.path("old.json"), {}); }, refuses("ctrl_base"));
}

}  // namespace
}  // namespace ktsim::test
