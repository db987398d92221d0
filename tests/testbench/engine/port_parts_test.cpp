// Whole machines with L2 adapters and clock crossings, in both modes.
#include <gmock/gmock.h>

#include "isa/base/error.h"
#include "testbench/capi/ktsim.h"
#include "testbench/cosim/compare.h"
#include "testbench/cosim/vectors.h"
#include "testbench/engine/card.h"
#include "tests/support/mailbox.h"
#include "tests/support/random_program.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"
#include "tests/testbench/hazards/cases.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Capture with_all_parts(Capture capture) {
  Machine& machine = capture.machine;
  machine.unit_l2 = machine.unit_crossings = machine.agent_crossings = true;
  return capture;
}

/// Runs clean, with no finding beyond those of performance.
Bytes clean_bytes(const Capture& capture, Timing timing) {
  const Replay replay = run(capture, {.timing = timing});
  EXPECT_EQ(replay.report.outcome(), Outcome::kOk) << problems_text(replay.report);
  EXPECT_EQ(findings_text(replay.report, HazardClass::kWarning), "");
  return replay.bytes;
}

/// Copies eight words by way of L1.
void copy(Program& program, NodeId core, Address from, Address to) {
  program.describe_memory(core, 0, from, 8)
      .describe_memory(core, 1, to, 8)
      .launch(core, {vfill(0), kVbar, vdrain(1), kVhalt});
}

/// A cluster drains to `scratch`, and takes those bytes back as an operand that is packed already.
Capture product_by_way_of(Address scratch) {
  Program program;
  multiply(program, kCluster, gemm(4, 4, 1));
  program.send(kCluster, drain(scratch, 16)).end_round();
  ClusterInstruction back = fill(Side::kA, scratch, 4);
  back.preq = true;
  return program.send(kCluster, {back, gemm(4, 4, 1), drain(program.output(16), 16)}).capture();
}

std::uint64_t ask(Card& card, NodeId unit, const Control& control) {
  for (const SetOp& set : control_ops(card.context().machine().map, unit, control))
    card.write_register(set.offset, set.value);
  Word payload;
  for (int part = 0; std::uint64_t & limb : payload.limbs)
    limb = card.read_register(static_cast<std::uint64_t>(Register::kRxFlit + part++));
  card.write_register(static_cast<std::uint64_t>(Register::kRxPop), 1);
  const auto reply = decode<Control>(payload);
  EXPECT_EQ(reply.op, Control::kReply);
  EXPECT_EQ(reply.index, control.index);
  return reply.value;
}

class PortParts : public testing::TestWithParam<Timing> {};

TEST_P(PortParts, TheAdaptersRegistersAnswerThroughTheMailbox) {
  Card card(with_all_parts({}).machine, {.run = {.timing = GetParam()}});
  EXPECT_EQ(ask(card, kCore, {0, kL2Capabilities}), 0x0002'0112'0000'2000U);
  EXPECT_EQ(ask(card, kCluster, {0, kL2Base}), kClusterWindow.value);
  EXPECT_EQ(ask(card, kCore, {Control::kWrite, kL2Base, 0xFF'12'3450'0020}), kCoreWindow.value);
  EXPECT_EQ(ask(card, kCore, {0, kL2Base}), 0x12'3450'0020U);
  EXPECT_EQ(ask(card, kCore, {Control::kWrite, kL2Enable, 3}), 0U);
  EXPECT_EQ(ask(card, kCore, {0, kL2Enable}), 1U);
  EXPECT_EQ(ask(card, kCluster, {0, kL2Enable}), 0U);
  EXPECT_EQ(ask(card, kCore, {Control::kWrite, kL2Counters + 4, 9}), 0U);
  EXPECT_EQ(ask(card, kCore, {0, 0}) >> 48, 0x5643U) << "other indices are the unit's";

  Card without({}, {.run = {.timing = GetParam()}});
  EXPECT_EQ(ask(without, kCore, {0, kL2Capabilities}), 0U);
}

TEST_P(PortParts, TheStoreMovesWithItsBaseAndCountsWhatItServes) {
  Card card(with_all_parts({}).machine, {.run = {.timing = GetParam()}});
  constexpr Address kBeyondDram{0x3'0000'0000};
  Program in;
  const Address data = in.random_fp16(8);
  copy(in, kCore, data, kCoreWindow);
  Program out;
  const Address result = data + 0x1000;
  copy(out, kCore, kBeyondDram, result);

  ask(card, kCore, {Control::kWrite, kL2Enable, 1});
  card.run(in.capture());
  ask(card, kCore, {Control::kWrite, kL2Base, kBeyondDram.value});
  card.run(out.capture());
  EXPECT_EQ(ask(card, kCore, {0, kL2Counters}), std::uint64_t{16} << 32);
  EXPECT_EQ(findings_text(card.report(), HazardClass::kWarning), "");

  const auto words_at = [&](Address address) {
    Bytes bytes(8 * kWordBytes);
    card.read_memory(address.value, bytes);
    return bytes;
  };
  EXPECT_TRUE(same_bytes(words_at(result), words_at(data)));
  EXPECT_TRUE(same_bytes(words_at(kCoreWindow), Bytes(8 * kWordBytes)));

  ask(card, kCluster, {Control::kWrite, kL2Enable, 1});
  card.run(Program().send(kCluster, fill(Side::kA, kClusterWindow, 2)).capture());
  EXPECT_EQ(ask(card, kCluster, {0, kL2Counters}), 1U) << "a quantised read is forwarded";
}

TEST_P(PortParts, EachUnitHasAStoreOfItsOwnAtTheSameAddresses) {
  const auto staged = [](Address first, Address second) {
    Program program("2x2");
    copy(program, kCore, program.random_fp16(8), first);
    copy(program, kSecondCore, program.random_fp16(8), second);
    if (first != second) program.end_round();
    copy(program, kCore, first, program.output(8));
    copy(program, kSecondCore, second, program.output(8));
    return program.capture();
  };
  EXPECT_TRUE(same_bytes(clean_bytes(with_l2_windows(staged(kCoreWindow, kCoreWindow)), GetParam()),
                         clean_bytes(staged({0x1000}, {0x2000}), GetParam())));
}

TEST_P(PortParts, AUnitDoesNotSeeWhatAnotherHasStaged) {
  Program program("2x2");
  copy(program, kCore, program.random_fp16(8), kCoreWindow);
  copy(program.end_round(), kSecondCore, kCoreWindow, program.output(8));
  const Replay replay = run(with_l2_windows(program.capture()), {.timing = GetParam()});
  EXPECT_TRUE(same_bytes(replay.bytes, Bytes(8 * kWordBytes)));
  EXPECT_NE(finding_of(replay.report, "unwritten-read"), nullptr);
}

TEST_P(PortParts, AClusterFillsFromWhatItDrainedToItsWindow) {
  const Capture capture = with_l2_windows(with_all_parts(product_by_way_of(kClusterWindow)));
  const Bytes expected = clean_bytes(product_by_way_of({0x1000}), GetParam());
  EXPECT_TRUE(same_bytes(clean_bytes(capture, GetParam()), expected));
}

TEST_P(PortParts, RandomProgramsGiveTheSameBytes) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Capture capture = random_program(seed);
    Machine& machine = capture.machine;
    if (seed % 5 == 0) machine.errata = Errata::none();
    const Bytes expected = run(capture, {.timing = Timing::kFast}).bytes;
    machine.unit_l2 = (seed & 4) == 0;
    machine.unit_crossings = seed % 3 != 1;
    machine.agent_crossings = seed % 3 != 2;
    machine.crossing_depth = seed < 12 ? 16 : 2;
    machine.async_fifo_latency = 1 + static_cast<int>(seed % 7);
    machine.shake_seed = seed % 6 < 2 ? 5 : 0;
    if (machine.unit_l2) capture = with_l2_windows(capture);
    const Replay replay = run(capture, {.timing = GetParam()});
    ASSERT_EQ(replay.report.outcome(), Outcome::kOk) << problems_text(replay.report);
    ASSERT_TRUE(same_bytes(replay.bytes, expected));
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, PortParts, testing::ValuesIn(kBothModes));

TEST(PortPartsTimed, EachAddsItsLatencyToAnInstructionsRoundTrip) {
  // From the dispatch to the unit's taking it, and from there to the completion at the memory port.
  const auto legs = [](bool Machine::*part) {
    Program program;
    program.machine().async_fifo_latency = 5;
    if (part != nullptr) program.machine().*part = true;
    std::array<Cycle, 3> at;
    const auto observe = [&](EventStream& events) {
      events.subscribe<Dispatched>([&](const auto& event) { at[0] = event.cycle; });
      events.subscribe<InstructionBegan>([&](const auto& event) { at[1] = event.cycle; });
      events.subscribe<DispatchCounters>([&, seen = 0](const auto& event) mutable {
        if (std::exchange(seen, event.signals) != event.signals) at[2] = event.cycle;
      });
    };
    run(program.send(kCore, VectorCommand{.op = CommandOp::kImem}), {.observe = observe});
    return std::pair(at[1] - at[0], at[2] - at[1]);
  };
  const auto [there, back] = legs(nullptr);
  EXPECT_EQ(legs(&Machine::unit_l2), std::pair(there, back + 1));
  EXPECT_EQ(legs(&Machine::unit_crossings), std::pair(there + 5, back + 5));
  EXPECT_EQ(legs(&Machine::agent_crossings), std::pair(there + 5, back + 5));
}

TEST(PortPartsTimed, TheHostWaitsForWritesThatTrickleThroughASlowCrossing) {
  Program program;
  multiply(program, kCluster, gemm(8, 8, 1));
  program.send(kCluster, drain(program.output(64), 64));
  const Bytes expected = run(program).bytes;
  program.machine().agent_crossings = true;
  program.machine().crossing_depth = 1;
  program.machine().async_fifo_latency = 64;
  EXPECT_TRUE(same_bytes(run(program).bytes, expected));
}

TEST(PortPartsTimed, AHangNamesAUnitWhoseCrossingIsFull) {
  // A cluster takes no sums while it drains, so those that it sends to itself jam its link.
  Program program("2x2");
  program.machine().unit_crossings = true;
  program.machine().router_queue_depth = program.machine().receive_queue_depth = 2;
  program.send(kFarCluster, drain_to_node(kFarCluster, kBufferTile, 64, kAgent));
  const Report report = run(program, {}).report;
  ASSERT_EQ(report.outcome(), Outcome::kHang);
  EXPECT_THAT(problems_text(report), HasSubstr("(1,2) waits for the mesh to take its flits"));
}

TEST(PortPartsTimed, TracesShowTheUnitsSideOfTheAdapter) {
  const Capture capture = with_l2_windows(with_all_parts(product_by_way_of(kClusterWindow)));
  const Sandbox sandbox;
  RunOptions options;
  for (const char* name : {"t.vcd", "t.json", "t.html", "t.svg", "t.txt", "t.log"})
    options.traces.push_back(sandbox.path(name));
  const Report report = run(capture, options).report;
  EXPECT_EQ(report.cycles(), run(capture).report.cycles());
  const std::string log = sandbox.read("t.log");
  EXPECT_THAT(log, HasSubstr("1,1 out 0111000800f0000000")) << "the read that the adapter serves";
  EXPECT_THAT(log, testing::Not(HasSubstr(" in 11017"))) << "the control request that it keeps";

  Capture plain = product_by_way_of(kClusterWindow);
  EXPECT_EQ(record_vectors(capture, kCluster).counts(), record_vectors(plain, kCluster).counts());
}

TEST(PortPartsTimed, CompareAndTheCInterfaceRefuseWhatALogCannotShow) {
  const Sandbox sandbox;
  const auto compare = [&](const Capture& capture) {
    run(capture, {.traces = {sandbox.path("t.log")}});
    return compare_log(capture, sandbox.path("t.log"));
  };
  Capture capture = random_program(1);
  capture.machine.unit_l2 = capture.machine.agent_crossings = true;
  const Comparison comparison = compare(capture);
  EXPECT_FALSE(comparison.divergence);
  EXPECT_GT(comparison.flits, 0);
  EXPECT_THAT([&] { compare(with_l2_windows(capture)); },
              ThrowsMessage<InputError>(HasSubstr("`unit_l2`")));
  EXPECT_THAT([&] { compare(with_all_parts(capture)); },
              ThrowsMessage<InputError>(HasSubstr("`unit_crossings`")));

  ktsim_unit* unit = nullptr;
  EXPECT_NE(ktsim_unit_create("min", "unit_crossings=true", 1, 0, &unit), 0);
  EXPECT_THAT(ktsim_message(), HasSubstr("`unit_crossings`"));
}

}  // namespace
}  // namespace ktsim::test
