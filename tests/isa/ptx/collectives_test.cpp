// Shuffles, votes, matches and reductions, in whole, partial and diverged warps.
#include <gmock/gmock.h>

#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Where CUDA's intrinsic of this width reads from, if it does.
std::optional<int> source_lane(const std::string& mode, int lane, int distance, int width) {
  const int segment = lane / width;
  if (mode == "idx") return segment * width + distance % width;
  if (mode == "bfly")
    return (lane ^ distance) / width <= segment ? std::optional(lane ^ distance) : std::nullopt;
  const int from = mode == "up" ? lane - distance : lane + distance;
  return from >= 0 && from / width == segment ? std::optional(from) : std::nullopt;
}

TEST(PtxCollectives, AShuffleMovesValuesWithinSegments) {
  for (const std::string mode : {"up", "down", "bfly", "idx"}) {
    for (const int width : {2, 8, 32}) {
      // Each warp has its own distance, whose bits above the fifth are dropped.
      const int limits = (kWarpSize - width) << 8 | (mode == "up" ? 0 : 31);
      const auto got = r0_after("add.u32 %r1, %warpid, 64; mov.u32 %r0, %laneid; shfl.sync." +
                                    mode + ".b32 %r0|%p0, %r0, %r1, " + std::to_string(limits) +
                                    ", -1; @!%p0 add.u32 %r0, %r0, 100;",
                                1024);
      for (int thread = 0; thread < 1024; ++thread) {
        const int lane = thread % kWarpSize;
        ASSERT_EQ(got[thread],
                  source_lane(mode, lane, thread / kWarpSize, width).value_or(lane + 100))
            << mode << " of width " << width << " in thread " << thread;
      }
    }
  }
}

TEST(PtxCollectives, AVoteCountsOnlyMembersThatExist) {
  const auto vote = [](const std::string& mode, int ayes) {
    return r0_after("setp.lt.u32 %p0, %t, " + std::to_string(ayes) + "; vote.sync." + mode +
                        ".pred %p0, %p0, -1; selp.u32 %r0, 1, 0, %p0;",
                    5)
        .front();
  };
  EXPECT_THAT((std::array{vote("all", 0), vote("all", 4), vote("all", 5)}), ElementsAre(0, 0, 1));
  EXPECT_THAT((std::array{vote("any", 0), vote("any", 1), vote("any", 5)}), ElementsAre(0, 1, 1));
  EXPECT_THAT((std::array{vote("uni", 0), vote("uni", 4), vote("uni", 5)}), ElementsAre(1, 0, 1));
  EXPECT_THAT(r0_after(R"(setp.lt.u32 %p0, %t, 2; selp.b32 %r1, 3, 12, %p0; setp.eq.u32 %p1, %t, 3;
      vote.sync.ballot.b32 %r0, !%p1, %r1;)",
                       4),
              ElementsAre(3, 3, 4, 4));
}

TEST(PtxCollectives, FormsWithoutAMaskTakeTheLanesThatAreThere) {
  const std::string odd = "mov.u32 %r0, 0; and.b32 %r1, %t, 1; setp.ne.u32 %p0, %r1, 0; @%p0 ";
  EXPECT_THAT(r0_after(odd + "vote.ballot.b32 %r0, %p0;", 4), ElementsAre(0, 10, 0, 10));
  EXPECT_THAT(r0_after(odd + "activemask.b32 %r0;", 4), ElementsAre(0, 10, 0, 10));
  EXPECT_THAT(r0_after(odd + "shfl.bfly.b32 %r0, %t, 2, 31;", 4), ElementsAre(0, 3, 0, 1));
}

TEST(PtxCollectives, AMatchComparesAsManyBitsAsItsTypeHas) {
  const std::string pairs = "shr.u32 %r1, %t, 1; mov.b64 %rd0, {7, %r1}; cvt.u32.u64 %r1, %rd0;";
  EXPECT_THAT(r0_after(pairs + "match.any.sync.b64 %r0, %rd0, -1;", 5),
              ElementsAre(3, 3, 12, 12, 16));
  const std::string flagged = ", -1; @%p0 add.u32 %r0, %r0, 100;";
  EXPECT_THAT(r0_after(pairs + "match.all.sync.b64 %r0|%p0, %rd0" + flagged, 5), Each(0));
  EXPECT_THAT(r0_after(pairs + "match.all.sync.b32 %r0|%p0, %r1" + flagged, 5), Each(131));
}

TEST(PtxCollectives, AReductionGivesEachGroupItsOwnResult) {
  const std::vector<std::tuple<std::string, int, int>> cases{
      {"add.s32", 0, 9},  {"min.s32", -1, 2}, {"min.u32", 0, 2}, {"max.s32", 1, 4},
      {"max.u32", -1, 4}, {"and.b32", 0, 0},  {"or.b32", -1, 7}, {"xor.b32", -2, 5}};
  for (const auto& [form, low, high] : cases) {
    EXPECT_THAT(r0_after("sub.u32 %r0, %t, 1; setp.lt.u32 %p0, %t, 3; selp.b32 %r1, 7, 56, %p0;"
                         "redux.sync." +
                             form + " %r0, %r0, %r1;",
                         6),
                ElementsAre(low, low, low, high, high, high))
        << form;
  }
}

TEST(PtxCollectives, MembersWaitForEachOtherUnlessTheyEnd) {
  // The first lane comes to the reduction a pass earlier than the rest.
  EXPECT_THAT(r0_after(R"(mov.u32 %r1, 0; setp.eq.u32 %p0, %t, 0;
      again: @!%p0 bra later; redux.sync.add.u32 %r0, %t, -1; add.u32 %r1, %r1, 1;
      later: setp.eq.u32 %p0, %r1, 0; @%p0 bra again;)",
                       4),
              Each(6));
  EXPECT_THAT(r0_after("setp.eq.u32 %p0, %t, 3; @%p0 exit; redux.sync.add.u32 %r0, %t, -1;", 4),
              ElementsAre(3, 3, 3, 0));
  const Finding stuck = only_finding(
      "setp.eq.u32 %p0, %t, 3; @%p0 bra aside; vote.sync.any.pred %p1, %p0, -1; aside: bar.sync "
      "0;");
  EXPECT_EQ(stuck.kind, Finding::Kind::kDeadlock);
  EXPECT_THAT(stuck.message, HasSubstr("other lanes to reach the same instruction"));
}

TEST(PtxCollectives, MembersMayMeetFromTwoSidesOfABranch) {
  const auto apart = [](const std::string& even, const std::string& odd) {
    return r0_after(
        "add.u32 %r1, %t, 10; and.b32 %r2, %t, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra odd;" + even +
            "; bra joined; odd:" + odd + "; joined:",
        4, ".func (.reg .b32 r) swap(.reg .b32 a) { shfl.sync.bfly.b32 r, a, 1, 31, -1; }");
  };
  EXPECT_THAT(
      apart("shfl.sync.bfly.b32 %r0, %t, 1, 31, -1", "shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1"),
      ElementsAre(11, 0, 13, 2));
  EXPECT_THAT(apart("call (%r0), swap, (%t)", "call (%r0), swap, (%r1)"),
              ElementsAre(11, 0, 13, 2));
  EXPECT_THAT(apart("vote.sync.ballot.b32 %r0, !%p0, -1", "vote.sync.ballot.b32 %r0, %p0, -1"),
              Each(15));
  EXPECT_THAT(apart("redux.sync.add.u32 %r0, %t, -1", "redux.sync.add.u32 %r0, %r1, -1"), Each(26));
  EXPECT_THAT(apart("match.any.sync.b32 %r0, %t, -1", "match.any.sync.b32 %r0, 2, -1"),
              ElementsAre(1, 14, 14, 14));
  EXPECT_THAT(apart(".shared .u32 s; bar.warp.sync -1; ld.shared.u32 %r0, [s]",
                    "mov.u32 %r0, 0; st.shared.u32 [s], 7; bar.warp.sync -1"),
              ElementsAre(7, 0, 7, 0));
}

}  // namespace
}  // namespace ktsim::ptx::test
