// The retirement interface, with a recording of the whole model as the design.
#include <gmock/gmock.h>

#include "testbench/cosim/port_check.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

/// A flit at the port, or a write.
struct Happening {
  Cycle cycle;
  std::optional<Flit> flit{};
  bool is_sent = false;
  RetiredWrite write{};
  Origin origin{};
};
using History = std::vector<Happening>;

History history_of(const Capture& capture, NodeId node) {
  using enum ValueWritten::Place;
  const std::map<ValueWritten::Place, int> numbers{{kVector, RetiredWrite::kVector},
                                                   {kScalar, RetiredWrite::kScalar},
                                                   {kPredicate, RetiredWrite::kPredicate},
                                                   {kL1Word, RetiredWrite::kL1Word},
                                                   {kSubTile, RetiredWrite::kAccumulator}};
  History history;
  const auto observe = [&](EventStream& events) {
    events.demand_promptness();
    events.subscribe<FlitMoved>([&](const FlitMoved& event) {
      const bool is_sent = event.link.from.is_unit() && event.link.from.at == node;
      if (is_sent || (event.link.to.is_unit() && event.link.to.at == node))
        history.push_back({event.cycle, Flit{event.flit.header, event.flit.payload}, is_sent});
    });
    events.subscribe<ValueWritten>([&](const ValueWritten& event) {
      if (event.node != node || !numbers.contains(event.place)) return;
      history.push_back(
          {.cycle = event.cycle,
           .write = {numbers.at(event.place), event.index, event.part,
                     event.place == kScalar ? LaneMask{1} : event.lanes, element_bits(event)},
           .origin = event.origin});
    });
  };
  run(capture, {.hazards = {.check = false}, .observe = observe});
  std::ranges::stable_sort(
      history, {}, [](const Happening& each) { return std::pair(each.cycle, each.is_sent); });
  return history;
}

LockstepTally play(const Capture& capture, NodeId node, const History& history) {
  const Context context(capture.machine);
  PortCheck check(context, node);
  for (const Happening& each : history) {
    if (!each.flit) {
      check.retired(each.write, each.cycle);
    } else if (each.is_sent) {
      check.sent(*each.flit, each.cycle);
    } else {
      check.received(*each.flit, each.cycle);
    }
    if (check.tally().mismatch) return check.tally();
  }
  check.finish();
  return check.tally();
}

std::string message_of(const LockstepTally& tally) {
  return tally.mismatch.value_or(Mismatch{"right"}).message;
}

Suspect guilty_of(const LockstepTally& tally) {
  return tally.mismatch.value_or(Mismatch{}).guilty.value_or(Suspect{"nobody"});
}

TEST(Retirement, AnyFlippedBitOfAnyWriteNamesItsCycleAndItsInstruction) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Capture capture = random_program(seed, Care::kHazardFree, "min");
    Random random(seed);
    for (const NodeId node : {kCore, kCluster}) {
      const History right = history_of(capture, node);
      const LockstepTally tally = play(capture, node, right);
      ASSERT_EQ(message_of(tally), "right");
      EXPECT_EQ(tally.writes, std::ranges::count_if(right, [](const Happening& each) {
                  return each.write.mask != 0;
                }));
      for (int trials = 0; trials < 4;) {
        const auto at = static_cast<std::size_t>(random.below(static_cast<int>(right.size())));
        if (right[at].write.mask == 0 || right[at].origin.node != node) continue;
        ++trials;
        History history = right;
        Happening& spoilt = history[at];
        spoilt.write.values[static_cast<std::size_t>(std::countr_zero(spoilt.write.mask))] ^= 1;
        const LockstepTally found = play(capture, node, history);
        EXPECT_EQ(found.mismatch.value_or(Mismatch{}).cycle, spoilt.cycle) << message_of(found);
        EXPECT_THAT(
            guilty_of(found).instruction,
            testing::StartsWith(node == kCluster
                                    ? "GEMM"
                                    : to_string(VectorInstruction::unpack(spoilt.origin.word))));
      }
    }
  }
}

/// V1 counts five passes, and is then doubled and drained.
Capture counting_kernel() {
  Program program;
  VectorInstruction count = alu(VectorOp::kAdd, 1, 1, 0, 1);
  count.sc = Source::kConstant;
  program.describe_memory(kCore, 0, program.constant_fp16(1, 0), 1)
      .describe_memory(kCore, 1, program.output(1), 1)
      .describe_l1(kCore, 2, 1);
  return program
      .launch(kCore, Kernel{vfill(0), kVbar}
                         .set_length(16)
                         .add(vld(1, 2))
                         .repeat(5, {count})
                         .add({alu(VectorOp::kAdd, 2, 1, 0, 1), vst(2, 2), vdrain(1), kVhalt}))
      .capture();
}

History::iterator data_flit(History& history) {
  return std::ranges::find_if(history, [](const Happening& each) {
    return each.flit && each.flit->header.type == FlitType::kWriteData;
  });
}

TEST(Retirement, AWrongFlitListsItsMakersWithTheirValues) {
  History history = history_of(counting_kernel(), kCore);
  Happening& spoilt = *data_flit(history);
  spoilt.flit = Flit{spoilt.flit.value_or(Flit{}).header, {}};
  EXPECT_THAT(guilty_of(play(counting_kernel(), kCore, history)).instruction, HasSubstr("VDRAIN"));

  std::erase_if(history, [](const Happening& each) { return !each.flit; });
  const LockstepTally tally = play(counting_kernel(), kCore, history);
  EXPECT_EQ(guilty_of(tally).instruction, "nobody");
  std::vector<std::string> makers;
  for (const Suspect& maker : tally.mismatch.value_or(Mismatch{}).makers)
    makers.push_back(
        fmt::format("{} {} {} {}", maker.pc.value_or(-1), maker.pass, maker.element, maker.value));
  EXPECT_THAT(makers, testing::ElementsAre("11 0 L1[0][0] 10", "10 0 V2[0] 10", "9 5 V1[0] 5",
                                           "9 4 V1[0] 4", "9 3 V1[0] 3", "9 2 V1[0] 2",
                                           "9 1 V1[0] 1", "5 0 V1[0] 0", "0 0 L1[0][0] 0"));
}

TEST(Retirement, WritesThatAreLeftOutBlameTheLoopOrTheirOwnWord) {
  const History right = history_of(counting_kernel(), kCore);
  const auto without = [&](auto is_gone) {
    History history = right;
    std::erase_if(history, [&](const Happening& each) { return !each.flit && is_gone(each); });
    return play(counting_kernel(), kCore, history);
  };
  int pass = 0;
  const LockstepTally early =
      without([&](const Happening& each) { return each.origin.pc == 9 && ++pass > 3; });
  EXPECT_EQ(guilty_of(early).pc, 8);
  EXPECT_THAT(message_of(early), HasSubstr("leaves the loop after 3 of its 5 passes"));
  EXPECT_EQ(guilty_of(without([](const Happening& each) { return each.origin.pc == 10; })).pc, 10);
}

TEST(Retirement, AWriteTooManyOrOfNoPlaceIsAMismatch) {
  for (const auto& [place, message] : {std::pair{0, "to V7[0], and the model has no such write"},
                                       std::pair{4, "nothing to retire"}}) {
    History history = history_of(counting_kernel(), kCore);
    history.push_back({.cycle = history.back().cycle, .write = {place, 7, 0, 1}});
    EXPECT_THAT(message_of(play(counting_kernel(), kCore, history)), HasSubstr(message));
  }
}

}  // namespace
}  // namespace ktsim::test
