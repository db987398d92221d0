// A run that cannot finish is detected, and says who waits for what.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/program.h"

namespace ktsim::test {
namespace {

using testing::HasSubstr;

std::string hang_text(const Program& program, RunOptions options = {}) {
  const Report report = run(program, std::move(options)).report;
  EXPECT_EQ(report.outcome(), Outcome::kHang);
  return problems_text(report);
}

class Hangs : public testing::TestWithParam<Timing> {
 protected:
  std::string text(std::int64_t step_limit = kDefaultStepLimit) {
    return hang_text(program_, {.timing = GetParam(), .step_limit = step_limit});
  }

  Program program_{"2x2"};
};

TEST_P(Hangs, AnAwaitForMoreThanComes) {
  program_.send(kCore, VectorCommand{}).end_round();
  program_.send(kCluster, gemm(1, 1, 1)).expect_acks(kCluster, 2).output(1);
  EXPECT_EQ(text(),
            "hang: program: op 1 (round 1): the host awaits exactly 3 signals from cluster (1,1), "
            "which has sent 1\n");
  EXPECT_TRUE(run(program_, {.timing = GetParam()}).bytes.empty());
}

TEST_P(Hangs, AKickAtAnEmptyNode) {
  program_.send({1, 3}, gemm(1, 1, 1));
  EXPECT_THAT(text(), HasSubstr("from empty node (1,3), which has sent 0"));
}

TEST_P(Hangs, NoCredit) {
  program_.seed_credit(1).send(kCluster, gemm(1, 1, 1));
  program_.send(kCore, VectorCommand{}).send(kCore, VectorCommand{}).send({2, 1}, gemm(1, 1, 1));
  EXPECT_THAT(text(), HasSubstr("the host cannot kick cluster (2,1)"));
  EXPECT_THAT(text(), HasSubstr("has 2 more flits for vector core (1,0) and no credit"));
}

TEST_P(Hangs, AFillOfMoreThan255Entries) {
  program_.send(kCluster, fill(Side::kA, {}, 258));
  EXPECT_THAT(text(), HasSubstr("cluster (1,1) waits in a FILL, with 2 of its 258 entries"));
}

TEST_P(Hangs, ASharedFillWhoseSharersDisagree) {
  ClusterInstruction shared = fill(Side::kA, {}, 2);
  shared.npeer = 1;
  shared.peers = NodeId{2, 1}.packed();
  program_.send(kCluster, shared).send({2, 2}, shared);
  EXPECT_THAT(text(), HasSubstr("cluster (2,2) waits in a FILL, with 0 of its 2 entries"));
  EXPECT_THAT(text(), HasSubstr("cluster (2,1) holds 8 flits of read data, and is in no FILL"));
}

TEST_P(Hangs, AFusedDrainForMoreThanIsEmitted) {
  ClusterInstruction sweep = gemm(2, 2, 2);
  ClusterInstruction out = drain({}, 5);
  sweep.emit = out.fuse = true;
  program_.send(kCluster, {sweep, out});
  EXPECT_THAT(text(), HasSubstr("cluster (1,1) waits in a fused DRAIN, with 4 of its 5 words"));
}

TEST_P(Hangs, AnEmittingSweepBehindOneThatOpenedItsTile) {
  ClusterInstruction sweep = gemm(2, 2, 1);
  sweep.emit = true;
  program_.send(kCluster, {sweep, sweep});
  EXPECT_THAT(text(), HasSubstr("cluster (1,1) waits for drained words that were counted"));
}

TEST_P(Hangs, ARegisterWedgedInTreeMode) {
  constexpr VectorInstruction kMove = alu(VectorOp::kMov, 1, 0);
  constexpr auto kChain = Source::kChain;
  constexpr VectorInstruction kLink{.vd = 1, .sa = kChain, .sb = kChain, .sc = kChain};
  Kernel kernel{vsetmode(Mode::kTree)};
  kernel.set_length(16).add({kMove, kLink, kLink, kLink, vsetmode(Mode::kFlat), kMove, kVhalt});
  program_.launch(kCore, kernel);
  EXPECT_THAT(text(), HasSubstr("vector core (1,0) waits at pc 9 for a register"));
}

TEST_P(Hangs, AKernelPastTheStepLimit) {
  // VSETI, VLOOP, a hundred passes and VHALT.
  program_.launch(kCore, Kernel().repeat(100, {kVbar}).add(kVhalt));
  EXPECT_EQ(run(program_, {.timing = GetParam(), .step_limit = 103}).report.outcome(),
            Outcome::kOk);
  EXPECT_THAT(text(102), HasSubstr("vector core (1,0) is at pc 3 after 102 steps with no VHALT"));
}

INSTANTIATE_TEST_SUITE_P(BothModes, Hangs, testing::ValuesIn(kBothModes));

TEST(TimedHangs, AnAwaitThatIsOvershot) {
  Program program;
  program.machine().host_access_cycles = 100;
  program.send(kCluster, {ClusterInstruction{}, ClusterInstruction{}}).expect_acks(kCluster, -1);
  EXPECT_THAT(hang_text(program),
              HasSubstr("exactly 1 signals from cluster (1,1), which has sent 2"));
}

TEST(TimedHangs, ADrainToItselfThatIsLongerThanTheQueuesOnTheWay) {
  const auto program = [](int sub_tiles) {
    return Program()
        .send(kCluster, drain_to_node(kCluster, kBufferTile, sub_tiles, kAgent))
        .expect_acks(kCluster, sub_tiles / 4);
  };
  EXPECT_EQ(run(program(64)).report.outcome(), Outcome::kOk);
  EXPECT_THAT(hang_text(program(1024)), HasSubstr("(1,1) waits for the mesh to take its flits"));
}

TEST(TimedHangs, AFullInstructionQueueShutsOutReadData) {
  Program program;
  program.machine().instruction_queue_depth = 2;
  program.machine().dram_read_latency = 200;
  program.launch(kCore, {vfill(0), kVbar, kVhalt});
  for (int left = 6; left > 0; --left) program.send(kCore, VectorCommand{});
  EXPECT_THAT(hang_text(program), HasSubstr("(1,0) waits at pc 1 for 1 words of a VFILL"));
}

}  // namespace
}  // namespace ktsim::test
