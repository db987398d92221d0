// Each piece of advice is followed, and must give about what it has promised.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testbench/assembly/assembler.h"
#include "testbench/sweep/what_if.h"
#include "tests/support/program.h"
#include "tests/support/recordings.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

/// Runs a program with its constant `name` as it stands, and then with `value`.
Advice follow_advice(const char* id, const std::string& text, const char* name = "FOLLOW",
                     const char* value = "1") {
  const RunOptions options{.hazards = {.check = false}};
  const Report before = run(assemble(text, "p.kasm").capture, options).report;
  const Report after =
      run(assemble(text, "p.kasm", {.constants = {{name, value}}}).capture, options).report;
  EXPECT_EQ(after.outcome(), Outcome::kOk) << problems_text(after);
  const auto advice = std::ranges::find(before.advice, id, &Advice::id);
  if (advice == before.advice.end()) {
    ADD_FAILURE() << id << " is not advised";
    return {.id = id, .summary = "", .places = {{}}};
  }
  const Cycles gained = before.cycles() - after.cycles();
  EXPECT_NEAR(advice->cycles_saved, gained, gained / 4.0);
  const auto again = std::ranges::find(after.advice, id, &Advice::id);
  EXPECT_TRUE(again == after.advice.end() || again->cycles_saved < gained / 10);
  return *advice;
}

TEST(Advice, IdleUnitsAndSmallTiles) {
  const std::string layer = read_text(example("slow_layer.kasm"));
  const Advice idle = follow_advice("idle-units", layer, "AT_ONCE", "6");
  EXPECT_EQ(idle.places[0].kernel, "product");
  EXPECT_THAT(idle.places[0].change, testing::HasSubstr("6 clusters"));
  EXPECT_THAT(follow_advice("small-tiles", layer, "TILE", "16").places[0].change,
              testing::HasSubstr("gm=16 gn=16"));
}

TEST(Advice, WorkThatOneUnitDoesAloneCanBeSplit) {
  const Advice advice = follow_advice("idle-units", R"(const FOLLOW = 0
    round
      for i in 0..6
        kick clusters[FOLLOW * i]
        FILL addr=0x10000 * i n=60
        DRAIN addr=0x100000 + 256 * i n=4
      end
    end)");
  EXPECT_THAT(advice.places[0].change, testing::HasSubstr("over 6 clusters, not 1"));
}

TEST(Advice, RoundsThatNeedEachOtherAreNotToldToRunTogether) {
  const Report report = run(assemble(R"(for i in 0..6
      round
        kick clusters[i]
        FILL addr=0x1000 * i n=16
        DRAIN addr=0x1000 * (i + 1) n=128
      end
    end)",
                                     "p.kasm")
                                .capture)
                            .report;
  EXPECT_EQ(std::ranges::count(report.advice, "idle-units", &Advice::id), 0);
}

TEST(Advice, SharedFills) {
  follow_advice("unshared-fills", R"(const FOLLOW = 0
    round
      kick (2,1)
        FILL addr=0 n=100 peers=((1,1),) npeer=FOLLOW
      kick (1,1)
        FILL addr=0 n=100 peers=((2,1),) npeer=FOLLOW
    end)");
}

TEST(Advice, QuantisedOperands) {
  follow_advice("unquantised-fills",
                "const FOLLOW = 0\nround\nkick (1,1)\nFILL addr=0 n=200 preq=FOLLOW\nend");
}

TEST(Advice, AKernelIsUploadedOnce) {
  follow_advice("kernel-uploaded-again", R"(const FOLLOW = 0
    kernel long
      VHALT
      for i in 0..99
        VBAR
      end
    end
    for i in 0..5
      round
        kick (1,0)
        if (i == 0) | (FOLLOW == 0)
          upload long
        end
        RUN
      end
    end)");
}

TEST(Advice, ANodeDrainSavesTheTripThroughDram) {
  follow_advice("dram-round-trip", R"(const FOLLOW = 0
    kernel take
      if FOLLOW == 0
        VFILL ad=0
        VBAR
      end
      VHALT
    end
    round "product"
      kick (1,1)
        GEMM gm=16 gn=16 nk=2
        DRAIN addr=0 n=256 dnode=FOLLOW dst=(1,0)
    end
    round "activation"
      kick (1,0)
        describe 0, 0, (32, 256)
        upload take
        RUN
    end)");
}

TEST(Advice, AChangeOfMachineSavesWhatARunOfItDoes) {
  Capture capture = recording("softmax_32x64");
  Report report = run(capture).report;
  add_machine_advice(report, capture, {}, std::nullopt);
  EXPECT_TRUE(std::ranges::is_sorted(report.advice, std::greater(), &Advice::cycles_saved));
  const auto advice = std::ranges::find(report.advice, "faster-dram", &Advice::id);
  ASSERT_NE(advice, report.advice.end());
  capture.machine.dram_read_latency = std::stoi(advice->set.at(0).second);
  EXPECT_EQ(advice->cycles_saved, report.cycles() - run(capture).report.cycles());
}

}  // namespace
}  // namespace ktsim::test
