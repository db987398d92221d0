// Control flow, memory and the checks of the PTX unit.
#include <gmock/gmock.h>

#include "isa/ptx/block.h"
#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Finding::Kind;

/// The active lanes each time that a line runs.
std::vector<LaneSet> lanes_at(int line, const std::string& body) {
  std::vector<LaneSet> seen;
  Bench(body).run({.hooks = {{line, line, [&](Warp& warp, const Statement&) {
                                seen.push_back(warp.active());
                              }}}});
  return seen;
}

TEST(PtxMemory, VariablesHaveTheirValuesAndSpaces) {
  EXPECT_THAT(
      r0_after(
          R"(
      .local .align 8 .b8 stack[8];
      ld.const.u64 %rd0, [pointer]; ld.s8 %r1, [%rd0+-4];
      mov.u64 %rd1, stack; cvta.local.u64 %rd1, %rd1; st.v2.u16 [%rd1], {%r1, 2};
      ld.local.u32 %r0, [stack];)",
          2, ".global .s32 table[2][2] = {{1}, {-3, 4}}; .const .u64 pointer = generic(table)+12;"),
      Each(0x0002'FFFD));
}

TEST(PtxMemory, CacheAdviceChangesNothingAndACopyIsFilledWithZeros) {
  EXPECT_THAT(r0_after(R"(.shared .align 4 .b8 s[4]; st.u32 [%in], 0x11223344;
      createpolicy.fractional.L2::evict_last.b64 %rd0, 1.0; prefetch.global.L2 [%in];
      applypriority.global.L2::evict_normal [%in], 128; discard.global.L2 [%in+128], 128;
      cp.async.ca.shared.global.L2::cache_hint [s], [%in], 4, 3, %rd0; cp.async.wait_all;
      ld.shared.u32 %r0, [s];)",
                       1),
              ElementsAre(0x22'3344));
}

TEST(PtxControl, LanesMeetWhereTheirPathsDoWhateverTheLayout) {
  // The rare side lies after the return.
  EXPECT_THAT(lanes_at(11, R"(setp.lt.u32 %p0, %t, 4; @%p0 bra rare;
      joined: mov.u32 %r0, 1;
      ret; rare: mov.u32 %r0, 2; bra joined;)"),
              ElementsAre(kWholeWarp));
  // Lanes that skip the rest of a pass wait for it to end, and those that leave wait outside.
  const std::string loop = R"(mov.u32 %r0, 0;
      head: add.u32 %r0, %r0, 1;
      setp.gt.u32 %p0, %r0, %t; setp.eq.or.u32 %p0, %r0, 3, %p0; @%p0 bra out;
      setp.lt.u32 %p1, %t, 16; @%p1 bra head; mov.u32 %r1, 0; bra head;
      out: mov.u32 %r1, 1;)";
  EXPECT_THAT(lanes_at(11, loop), ElementsAre(kWholeWarp, ~1U, ~3U));
  EXPECT_THAT(lanes_at(14, loop), ElementsAre(kWholeWarp));
}

TEST(PtxControl, CallsRecurseAndGoThroughPointersAndTables) {
  const std::string factorial = R"(.func (.param .b32 r) factorial(.param .b32 a) {
      .reg .b32 n, m; .reg .pred p; ld.param.b32 n, [a]; mov.b32 m, 1; setp.eq.u32 p, n, 0; @p bra done;
      { .param .b32 a, r; sub.u32 m, n, 1; st.param.b32 [a], m; call (r), factorial, (a); ld.param.b32 m, [r]; }
      mul.lo.u32 m, m, n;
      done: st.param.b32 [r], m; }
      .func (.reg .b32 r) twice(.reg .b32 a) { add.u32 r, a, a; })";
  EXPECT_THAT(r0_after(R"(setp.eq.u32 %p0, %t, 2; selp.b64 %rd0, twice, factorial, %p0;
      shape: .callprototype (.param .b32 _) _ (.param .b32 _);
      call (%r0), %rd0, (%t), shape;)",
                       6, factorial),
              ElementsAre(1, 1, 4, 6, 24, 120));
  EXPECT_THAT(
      r0_after(
          "list: .branchtargets b, a, b; mov.u32 %r0, 7; brx.idx %t, list; a: mov.u32 %r0, 8; b:",
          3),
      ElementsAre(7, 8, 7));
}

TEST(PtxControl, ALiteralArgumentKeepsItsBits) {
  EXPECT_THAT(r0_after("call (%r0), same, (0f3F800001);", 1,
                       ".func (.reg .f32 r) same(.reg .f32 a) { mov.f32 r, a; }"),
              ElementsAre(0x3F80'0001));
}

TEST(PtxControl, ALockWithinAWarpAndAFlagBetweenWarpsMakeProgress) {
  Bench lock(
      R"(spin: atom.global.cas.b32 %r0, [%out+4], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
      ld.global.u32 %r1, [%out]; add.u32 %r1, %r1, 1; st.global.u32 [%out], %r1; atom.global.exch.b32 %r0, [%out+4], 0;)",
      40);
  EXPECT_TRUE(lock.run().findings.empty());
  EXPECT_THAT(lock.out(1), ElementsAre(40));
  EXPECT_THAT(r0_after(R"(setp.eq.u32 %p0, %t, 63; @%p0 st.volatile.global.u32 [%in], 5;
      wait: ld.volatile.global.u32 %r0, [%in]; setp.eq.u32 %p1, %r0, 0; @%p1 bra wait;)",
                       64),
              Each(5));
}

TEST(PtxControl, BarriersCountReduceAndIgnoreWarpsThatHaveEnded) {
  EXPECT_THAT(r0_after("setp.lt.u32 %p0, %t, 37; bar.red.popc.u32 %r0, 1, !%p0;", 70), Each(33));
  const std::string relay = R"(.shared .u32 box; setp.ge.u32 %p0, %t, 64; @%p0 exit; bar.sync 0;
      setp.lt.u32 %p0, %t, 32; @%p0 bra take; st.shared.u32 [box], 9; bar.arrive 1, 64; exit;
      take: bar.sync 1, 64; ld.shared.u32 %r0, [box];)";
  EXPECT_EQ(r0_after(relay, 96).at(31), 9);
}

TEST(PtxControl, AFunctionWithoutABodyMattersOnlyIfItIsCalled) {
  EXPECT_THAT(r0_after("mov.pred %p0, 0; @%p0 call other; pmevent 1; mov.u32 %r0, 3;", 1,
                       ".extern .func other;"),
              ElementsAre(3));
}

TEST(PtxControl, AnMbarrierOrdersSharedMemoryPhaseByPhase) {
  EXPECT_THAT(r0_after(R"(.shared .u8 s[64];
      .shared .b64 b; setp.eq.u32 %p0, %t, 0;
      @%p0 mbarrier.init.shared.b64 [b], 128; bar.sync 0; st.shared.u8 [%t], %t;
      cp.async.mbarrier.arrive.shared.b64 [b]; cp.async.mbarrier.arrive.noinc.shared.b64 [b];
      mbarrier.arrive_drop.shared.b64 %rd0, [b];
      first: mbarrier.test_wait.shared.b64 %p1, [b], %rd0; @!%p1 bra first;
      xor.b32 %r1, %t, 63; ld.shared.u8 %r0, [%r1]; mbarrier.arrive.b64 _, [b];
      second: mbarrier.test_wait.parity.b64 %p1, [b], 1; @!%p1 bra second;
      st.shared.u8 [%t], 0; add.u32 %r0, %r0, %t;)",
                       64),
              Each(63));
  const std::string start =
      ".shared .b64 b; mbarrier.init.b64 [b], 5; bar.sync 0;"
      "mbarrier.arrive.noComplete.b64 %rd0, [b], ";
  EXPECT_THAT(r0_after(start + "2; mbarrier.pending_count.b64 %r0, %rd0;", 2), ElementsAre(5, 3));
  EXPECT_THAT(only_finding(start + "6;").message, HasSubstr("more arrivals"));
}

TEST(PtxChecks, ABarrierThatCanNeverBeMetAndALoopWithoutEndAreReported) {
  const Finding stuck =
      only_finding("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0;\n@!%p0 bar.sync 1;", 64);
  EXPECT_EQ(stuck.kind, Kind::kDeadlock);
  EXPECT_THAT(stuck.message, HasSubstr("warp 1 wait at line 11 for the whole block at barrier 1"));
  EXPECT_EQ(only_finding("bar.sync 0, 64;").kind, Kind::kDeadlock);
  EXPECT_THAT(
      only_finding(".shared .b64 b; mbarrier.init.b64 [b], 2; mbarrier.arrive.b64 %rd0, [b];"
                   "l: mbarrier.test_wait.b64 %p0, [b], %rd0; @!%p0 bra l;",
                   1)
          .message,
      HasSubstr("for an mbarrier, at which no thread arrives"));
  EXPECT_EQ(only_finding("l: bra l;", 1, {.statement_limit = 1000}).kind, Kind::kStatementLimit);
  int asked = 0;
  EXPECT_TRUE(Bench("l: bra l;", 1, 4)
                  .run({.threads = 2, .should_stop = [&] { return ++asked > 2; }})
                  .stopped);
}

TEST(PtxChecks, ABadAccessNamesItsLineAndThread) {
  const Finding past =
      only_finding("mad.wide.u32 %rd0, %t, 4096, %in;\nld.global.u32 %r0, [%rd0];");
  EXPECT_EQ(past.line, 11);
  EXPECT_EQ(past.thread, (Dim3{16, 0, 0}));
  EXPECT_THAT(past.message, HasSubstr("byte 65536 of allocation 0"));
  EXPECT_THAT(only_finding("ld.global.u32 %r0, [%in+2];").message, HasSubstr("no multiple"));
  EXPECT_THAT(only_finding(".shared .u32 s; st.shared.u32 [s+4], 0;").message,
              HasSubstr("shared memory, which has 4"));
  EXPECT_THAT(only_finding("st.param.u32 [in], 0;").message, HasSubstr("only be read"));
  EXPECT_EQ(only_finding(".local .u32 l; ld.local.u32 %r0, [l];").kind, Kind::kUnwrittenRead);
  EXPECT_EQ(only_finding(".shared .u32 s; ld.shared.u32 %r0, [s];").count, 32);
}

TEST(PtxChecks, SharedMemoryRacesUnlessABarrierOrdersIt) {
  const auto exchange = [](const std::string& barrier, int partner) {
    return ".shared .u8 s[64]; st.shared.u8 [%t], 0; bar.sync 0;\nst.shared.u8 [%t], %t;" +
           barrier + "xor.b32 %r1, %t, " + std::to_string(partner) + ";\nld.shared.u8 %r0, [%r1];";
  };
  EXPECT_EQ(r0_after(exchange("bar.sync 0;", 32), 64).at(1), 33);
  EXPECT_EQ(r0_after(exchange("bar.warp.sync -1;", 1), 64).at(1), 0);
  const Finding race = only_finding(exchange("", 1), 64);
  EXPECT_EQ(race.kind, Kind::kSharedRace);
  EXPECT_THAT(race.message,
              HasSubstr("reads shared memory at 0x1, which thread (1,0,0) writes at line 11"));
  const Result across = Bench(exchange("bar.warp.sync -1;", 32), 64).run();
  EXPECT_TRUE(across.kernel_is_wrong());
  EXPECT_THAT(across.findings.at(0).message, HasSubstr("which thread (0,0,0) reads at line 12"));
}

TEST(PtxChecks, ARaceNamesItsRivalInAnotherFunction) {
  const Result result = Bench("setp.eq.u32 %p0, %t, 1; @%p0 call put;\nld.shared.u32 %r0, [s];", 2,
                              1, ".shared .u32 s;\n.func put() { st.shared.u32 [s], 1; }")
                            .run();
  EXPECT_THAT(result.findings.at(0).message, HasSubstr("thread (1,0,0) writes at line 14"));
}

TEST(PtxBanks, AConflictIsEachFurtherWordOfABankInAGroup) {
  const auto conflicts = [](const std::string& access, int stride) {
    return Bench(".shared .align 16 .b8 s[4096]; mul.lo.u32 %r1, %t, " + std::to_string(stride) +
                 ";" + access)
        .run()
        .shared_bank_conflicts();
  };
  EXPECT_EQ(conflicts("st.shared.u32 [%r1], 0;", 4), 0);
  EXPECT_EQ(conflicts("st.shared.u32 [%r1], 0;", 0), 0);
  EXPECT_EQ(conflicts("st.shared.u32 [%r1], 0;", 128), 31);
  EXPECT_EQ(conflicts("st.shared.u64 [%r1], 0;", 8), 0);
  EXPECT_EQ(conflicts("st.shared.v4.u32 [%r1], {0,0,0,0};", 32), 4);
}

TEST(PtxBanks, EachPassOfAStatementCountsByItsOwnAddresses) {
  const auto conflicts = [](const std::string& address) {
    return Bench(".shared .b8 s[8192]; .reg .pred %more; mov.u32 %r2, 0; AGAIN: " + address +
                 "st.shared.u8 [%r1], 0; add.u32 %r2, %r2, 1; setp.lt.u32 %more, %r2, 2; "
                 "@%more bra AGAIN;")
        .run()
        .shared_bank_conflicts();
  };
  EXPECT_EQ(conflicts("mad.lo.u32 %r1, %t, 32, %r2; shl.b32 %r1, %r1, 2;"), 31 + 31);
  EXPECT_EQ(conflicts("shl.b32 %r1, %t, 7; shr.u32 %r1, %r1, %r2;"), 31 + 15);
  // One byte further, byte 127 leaves the last bank for the first.
  EXPECT_EQ(conflicts("and.b32 %r1, %t, 1; mad.lo.u32 %r1, %r1, 127, %r2;"), 0 + 1);
}

TEST(PtxGrid, AnyNumberOfThreadsGivesTheResultOfBlocksInOrder) {
  const std::string own =
      "mad.wide.u32 %rd0, %t, 4, %in; ld.global.u32 %r0, [%rd0]; add.u32 %r0, %r0, %t; "
      "st.global.u32 [%rd0], %r0;";
  const std::string tickets = "atom.global.add.u32 %r0, [%in], 1;";
  const std::string chain =
      "mad.wide.u32 %rd0, %t, 4, %in; ld.global.u32 %r0, [%rd0]; add.u32 %r0, %r0, 1; "
      "st.global.u32 [%rd0+128], %r0;";
  const std::string noisy =
      "\n.shared .b8 s[4096]; mul.lo.u32 %r1, %tid.x, %ctaid.x; shl.b32 %r1, %r1, 2; ld.shared.u32 "
      "%r1, [%r1];";
  const std::string rest = noisy + kStoreR0;
  for (const std::string& body : {own, tickets, chain}) {
    Bench alone(body + rest, 32, 24);
    const Result wanted = alone.run({.threads = 1});
    for (const int threads : {2, 5}) {
      Bench together(body + rest, 32, 24);
      const Result result = together.run({.threads = threads});
      EXPECT_EQ(result.ran_in_parallel, body == own);
      EXPECT_EQ(together.out(32 * 24), alone.out(32 * 24));
      EXPECT_EQ(result.statements, wanted.statements);
      EXPECT_EQ(result.findings.at(0).count, wanted.findings.at(0).count);
      EXPECT_EQ(result.findings.at(0).block, Dim3{});
      EXPECT_EQ(result.banks.at(0).addresses, wanted.banks.at(0).addresses);
      EXPECT_EQ(result.shared_bank_conflicts(), wanted.shared_bank_conflicts());
    }
  }
}

TEST(PtxHooks, ProvenanceFollowsBytesThroughMovesAndNoFurther) {
  std::vector<Source> packed;
  std::vector<Source> summed;
  Bench(R"(mad.wide.u32 %rd0, %t, 8, %in; ld.global.v2.u16 {%h0, %h1}, [%rd0+4];
      mov.b32 %r0, {%h1, %h0}; mov.b32 %r1, %r0; add.u32 %r0, %r0, 0;
      ret;)")
      .run({.provenance = true, .hooks = {{12, 12, [&](Warp& warp, const Statement&) {
                                             packed = warp.provenance("%r1", 2);
                                             summed = warp.provenance("%r0", 2);
                                           }}}});
  std::vector<std::uint64_t> offsets(packed.size());
  std::ranges::transform(packed, offsets.begin(),
                         [](const Source& source) { return source.address - Bench::kIn; });
  EXPECT_THAT(offsets, ElementsAre(22, 23, 20, 21));
  EXPECT_THAT(packed, Each(testing::Field(&Source::line, 10)));
  EXPECT_THAT(summed, Each(testing::Field(&Source::line, 0)));
}

}  // namespace
}  // namespace ktsim::ptx::test
