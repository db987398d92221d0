// A vector core's latencies, as measured on the RTL.
#include "sc_models/core/vector_timing.h"

#include <gtest/gtest.h>

#include "isa/flit/payloads.h"
#include "tests/sc_models/core/rig.h"
#include "tests/support/instructions.h"

namespace ktsim::test {
namespace {

using enum VectorOp;

constexpr NodeId kCoreNode{1, 0};
constexpr VectorInstruction kMove = alu(kMov, 1, 0);
constexpr VectorInstruction kLink{
    .op = kMov, .vd = 1, .sa = Source::kChain, .sb = Source::kChain, .sc = Source::kChain};

/// Descriptor 0 walks `kWords` words.
constexpr int kWords = 3;

struct VectorRig : UnitRig {
  explicit VectorRig(Kernel kernel, const Machine& machine = {}, int stride = 1)
      : UnitRig(machine) {
    record<KernelStepBegan>(steps);
    instruct(VectorCommand{.op = CommandOp::kDesc,
                           .fld = 1,
                           .value = static_cast<std::uint64_t>(stride << 16 | kWords)});
    for (int pc = 0; const std::uint32_t word : kernel.add(kVhalt).words) {
      instruct(VectorCommand{.op = CommandOp::kImem, .addr = pc++, .word = word});
    }
    instruct(run_from(0));
  }

  void run() { Rig::run(core); }

  CycleList steps;
  Bank l1{context, {kCoreNode, BankSide::kVector}};
  VectorTiming core{context, kCoreNode, mesh, {&l1}};
};

/// From the execute cycle of a kernel's last step to that of the VHALT behind it.
Cycles last_step(const Kernel& kernel, int length = 128) {
  VectorRig rig(Kernel().set_length(length).add(kernel));
  rig.run();
  return rig.steps.back() - rig.steps.at(rig.steps.size() - 2);
}

TEST(VectorCore, ACommandTakesThreeCyclesAndAKernelStartsInThree) {
  VectorRig rig({});
  rig.run();
  EXPECT_EQ(rig.taken, (CycleList{14, 17, 20}));
  EXPECT_EQ(rig.steps, CycleList{23});
  EXPECT_EQ(rig.done.back(), 23 + 4);
}

TEST(VectorCore, WordsTakeTheirCyclesAtEveryLength) {
  constexpr auto kFp32 = DataType::kFp32;
  for (const int n : {1, 3, 8}) {
    const auto cycles = [n](const Kernel& kernel) { return last_step(kernel, 16 * n); };
    const auto reduction = [&](Reduction kind) {
      return cycles({vsetmode(Mode::kTree), {.op = kRed, .kind = kind}});
    };
    EXPECT_EQ(cycles({kMove}), n + 5);
    EXPECT_EQ(cycles({vld(0, 0)}), 4 * n + 5);
    EXPECT_EQ(cycles({vld(0, 0, 0, kFp32)}), 8 * n + 5);
    EXPECT_EQ(cycles({vst(0, 0)}), 3 * n + 5);
    EXPECT_EQ(cycles({vst(0, 0, 0, kFp32)}), 4 * n + 5);
    EXPECT_EQ(cycles({{.op = kCvt, .dt = kFp32}}), 3 * n + 5);
    EXPECT_EQ(cycles({{.op = kShuf}}), 3 * n + 5);
    EXPECT_EQ(cycles({{.op = kBcast, .sa = Source::kScalar}}), 3 * n + 5);
    EXPECT_EQ(cycles({{.op = kBcast}}), 8);
    EXPECT_EQ(reduction(Reduction::kMax), n + 145);
    EXPECT_EQ(reduction(Reduction::kDot), 2 * n + 145);
    EXPECT_EQ(reduction(Reduction::kAny), 4);
    EXPECT_EQ(cycles({vsetmode(Mode::kD2), kMove, kLink}), 2 * n + 9);
    EXPECT_EQ(cycles({vsetmode(Mode::kD4), kMove, kLink, kLink, kLink}), 4 * n + 17);
  }
}

TEST(VectorCore, ScalarWordsAndTransfersTakeTheirCycles) {
  EXPECT_EQ(last_step({}), 4);
  EXPECT_EQ(last_step({vsetmode(Mode::kFlat)}), 4);
  EXPECT_EQ(last_step(Kernel().set_scalar(0, 0)), 6);
  EXPECT_EQ(last_step({kVbar}), 5);
  EXPECT_EQ(last_step({vfill(0)}), 3 * kWords + 8);
  EXPECT_EQ(last_step({vdrain(0)}), 3 * kWords + 10);
  EXPECT_EQ(last_step({{.op = kDrain, .node = true}}), 3 * kWords + 11);
}

TEST(VectorCore, TheScoreboardWatchesEvenAFieldThatIsNotUsed) {
  EXPECT_EQ(last_step({kMove, alu(kMov, 2, 0)}), 13);
  EXPECT_EQ(last_step({kMove, alu(kMov, 2, 1)}), 13 + 12);
  EXPECT_EQ(last_step({kMove, alu(kMov, 2, 0, 0, 1)}), 13 + 12);
}

TEST(VectorCore, AMoveWaitsForTheLanesToEmpty) {
  EXPECT_EQ(last_step({kMove, vst(5, 0)}), 29 + 74);
  EXPECT_EQ(last_step({vsetmode(Mode::kTree), {.op = kRed}, vst(5, 0)}), 29 + 13);
}

TEST(VectorCore, AFillAsksEveryThreeCyclesAndABarrierWaitsForTheLastWord) {
  VectorRig rig({vfill(0), kVbar});
  for (std::uint8_t word = 0; word < kWords; ++word) {
    rig.put(FlitType::kReadResponse, {}, 100 + 10 * word, word);
  }
  rig.run();
  const Cycles start = rig.steps.at(0);
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kReadRequest),
            (CycleList{start + 9, start + 12, start + 15}));
  EXPECT_EQ(rig.writes.at(2).from.count, 120 + 5);
  EXPECT_EQ(rig.steps.at(2), 120 + 9);
}

TEST(VectorCore, LoadsStoresAndDrainsTouchL1AtTheirCycles) {
  VectorRig rig({vld(0, 0), vst(0, 0), vdrain(0)});
  rig.run();
  EXPECT_EQ(rig.reads.at(2).from.count, rig.steps.at(0) + 3 + 4 * 2);
  EXPECT_EQ(rig.writes.at(2).from.count, rig.steps.at(1) + 5 + 3 * 2);
  EXPECT_EQ(rig.reads.at(8 + 2).from.count, rig.steps.at(2) + 7 + 3 * 2);
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteRequest).at(2), rig.steps.at(2) + 11 + 3 * 2);
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteData).at(2), rig.steps.at(2) + 12 + 3 * 2);
}

Machine vector_rams(int rams, Interleave interleave, RamPorts ports) {
  return {.vector_l1_rams = rams, .vector_l1_interleave = interleave, .vector_l1_ports = ports};
}

/// Gives a VFILL to `word` its first word so that it would be written in `cycle`.
void bring(VectorRig& rig, int word, Cycles cycle) {
  rig.put(FlitType::kReadResponse, {}, cycle - 5, static_cast<std::uint8_t>(word));
}

TEST(VectorRams, AnInboundWordWaitsForALoadOfItsRam) {
  using enum Interleave;
  using enum RamPorts;
  // The VFILL executes in cycle 29 and takes 17. The VLD reads word 1 in its cycle 3 + 4.
  static constexpr Cycles kRead = 29 + 17 + 7;
  const auto waits = [](const Machine& machine, int word, Cycles after = 0) {
    const Cycles cycle = kRead + after;
    VectorRig rig({vfill(0, word), vld(0, 0)}, machine);
    bring(rig, word, cycle);
    rig.run();
    EXPECT_EQ(rig.reads.at(1).from.count, kRead);
    return rig.writes.at(0).from.count - cycle;
  };
  EXPECT_EQ(waits({}, 100), 0);
  EXPECT_EQ(waits(vector_rams(1, kLow, kSingle), 100), 1);
  EXPECT_EQ(waits(vector_rams(1, kLow, kSingle), 100, 1), 0);
  EXPECT_EQ(waits(vector_rams(2, kLow, kSingle), 100), 0);
  EXPECT_EQ(waits(vector_rams(2, kLow, kSingle), 101), 1);
  EXPECT_EQ(waits(vector_rams(2, kHigh, kSingle), 255), 1);
  EXPECT_EQ(waits(vector_rams(2, kHigh, kSingle), 256), 0);
}

TEST(VectorRams, AStoreWaitsForAnInboundWordOfItsRam) {
  // The VST writes word 1 in its cycle 5 + 3.
  static constexpr Cycles kWrite = 29 + 17 + 8;
  const auto waits = [](int rams, int word) {
    VectorRig rig({vfill(0, word), vst(0, 0)},
                  vector_rams(rams, Interleave::kLow, RamPorts::kReadAndWrite));
    bring(rig, word, kWrite);
    rig.run();
    return rig.steps.at(2) - rig.steps.at(1) - 29;
  };
  EXPECT_EQ(waits(1, 100), 1);
  EXPECT_EQ(waits(2, 100), 0);
  EXPECT_EQ(waits(2, 101), 1);
}

TEST(VectorCore, ABurstTakesOneRequestForItsWords) {
  VectorRig rig({vfill(0), vdrain(0)}, {.vector_burst_words = 2}, kWordBytes);
  rig.run();
  const Cycles fill = rig.steps.at(0);
  const Cycles drain = rig.steps.at(1);
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kReadRequest), (CycleList{fill + 9, fill + 12}));
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteRequest), (CycleList{drain + 11, drain + 17}));
  EXPECT_EQ(rig.mesh.cycles_of(FlitType::kWriteData).size(), 3U);
}

TEST(VectorCore, AWordThatTheLinkHoldsUpTakesTheRouteOfTheNextTransfer) {
  constexpr VectorInstruction kToPeer{.op = kDrain, .node = true, .dst = {2, 0}};
  const auto flits = [](const Kernel& kernel, Cycles held_from) {
    VectorRig rig(kernel);
    CycleList collisions;
    rig.record<Collision>(collisions);
    rig.mesh.busy_from = held_from;
    if (held_from != 0) rig.mesh.busy_until = 200;
    rig.run();
    EXPECT_EQ(collisions.empty(), held_from == 0);
    return std::pair(rig.mesh.cycles_of(FlitType::kWriteData).size(),
                     rig.mesh.cycles_of(FlitType::kData).size());
  };
  // Words for memory, and flits for the peer. The link stops when the first transfer has two flits
  // left before its last word, which fill the registers on the way.
  using Counts = std::pair<std::size_t, std::size_t>;
  EXPECT_EQ(flits({vdrain(0), kToPeer}, 0), Counts(3, 1 + 3));
  EXPECT_EQ(flits({vdrain(0), kToPeer}, 43), Counts(2, 1 + 3 + 1 + 1));
  EXPECT_EQ(flits({kToPeer, vdrain(0)}, 41), Counts(1 + 3, 1 + 2));
}

TEST(VectorCore, DebugShowsTheLastKernelsCyclesUntilTheNextStarts) {
  const auto debug = [](Cycles cycle) {
    VectorRig rig({});
    rig.instruct(run_from(0), 100);
    rig.put(FlitType::kControl, encode(Control{0, 3}), cycle);
    rig.run();
    const auto reply = std::ranges::find(rig.mesh.got, FlitType::kControl,
                                         [](const auto& each) { return each.first.header.type; });
    return reply == rig.mesh.got.end() ? ~0ULL : decode<Control>(reply->first.payload).value;
  };
  EXPECT_EQ(debug(104), 5U);
  EXPECT_EQ(debug(105), 0U);
  EXPECT_EQ(debug(107), 2U);
  EXPECT_EQ(debug(200), 5U);
}

}  // namespace
}  // namespace ktsim::test
