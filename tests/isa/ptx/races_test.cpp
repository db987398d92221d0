// The memory model, both ways: each right pattern passes, and fails without the piece it needs.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::Each;
using testing::HasSubstr;

/// `s` is 1 KiB of zeros, `flag` a zero and `b` a barrier of one arrival. `%p0` is thread 0, `%p1`
/// the first warp, and `%r9` the thread's word of `s`.
const std::string kStart = R"(.shared .align 16 .b8 s[1024];
    .shared .u32 flag; .shared .b64 b;
    setp.eq.u32 %p0, %t, 0; setp.lt.u32 %p1, %t, 32; shl.b32 %r9, %t, 2; st.shared.u32 [%r9], 0;
    st.shared.u32 [flag], 0; @%p0 mbarrier.init.shared.b64 [b], 1; bar.sync 0;)";

/// The ids of the findings.
std::string verdict(const std::string& body, std::uint32_t threads = 96) {
  std::set<std::string_view> ids;
  for (const Finding& finding : Bench(kStart + body, threads).run().findings)
    ids.insert(to_string(finding.kind));
  return ids.empty() ? "ok" : fmt::to_string(fmt::join(ids, " "));
}

constexpr const char* kRace = "shared-race";

TEST(PtxRaces, StoresOfOneValueAreNoneAndOfTwoAreOne) {
  EXPECT_EQ(
      verdict("st.shared.u32 [s], 7; ld.shared.u32 %r0, [s]; bar.sync 0; st.shared.u32 [s], 8;"),
      "ok");
  EXPECT_EQ(verdict("st.volatile.shared.u32 [s], 7; ld.volatile.shared.u32 %r0, [s];"), "ok");
  EXPECT_EQ(verdict("st.shared.u32 [s], %warpid;"), kRace);
  EXPECT_EQ(verdict("st.shared.u32 [s], %t;", 2), kRace);
  // The other warps may or may not see the store.
  EXPECT_EQ(verdict("@%p1 st.shared.u32 [s], 7; ld.shared.u32 %r0, [s];"), kRace);
  EXPECT_EQ(
      verdict(
          "@%p0 ld.shared.u32 %r0, [s]; @%p0 st.shared.u32 [s], 7; @!%p0 st.shared.u32 [s], 7;"),
      kRace);
  EXPECT_EQ(verdict("st.shared.u32 [s], 7; setp.eq.u32 %p2, %t, 0; @%p2 st.shared.u32 [s], 8;", 32),
            kRace);
  // That the data happen to be as before does not excuse a missing barrier.
  EXPECT_EQ(verdict("@%p0 st.shared.u32 [s], 0; ld.shared.u32 %r0, [s];"), kRace);
}

TEST(PtxRaces, AFlagOrdersDataIfItIsReleasedAndAcquired) {
  const auto message = [](const char* set, const char* poll, const char* then = "",
                          const char* later = "") {
    return verdict(
        fmt::format(R"(setp.eq.u32 %p2, %t, 64; @!%p2 bra wait; st.shared.u32 [s], 5; {}; {} exit;
        wait: {}; setp.eq.u32 %p3, %r1, 0; @%p3 bra wait; {} ld.shared.u32 %r0, [s];)",
                    set, later, poll, then));
  };
  const char* release = "st.release.cta.shared.u32 [flag], 1";
  const char* acquire = "ld.acquire.cta.shared.u32 %r1, [flag]";
  const char* relaxed = "ld.relaxed.cta.shared.u32 %r1, [flag]";
  EXPECT_EQ(message(release, acquire), "ok");
  EXPECT_EQ(message(release, relaxed), kRace);
  EXPECT_EQ(message(release, relaxed, "fence.acq_rel.cta;"), "ok");
  EXPECT_EQ(message("st.relaxed.cta.shared.u32 [flag], 1", acquire), kRace);
  EXPECT_EQ(message(release, acquire, "", "st.shared.u32 [s], 6;"), kRace);
  EXPECT_EQ(message("red.release.gpu.add.u32 [%in], 1", "ld.acquire.gpu.u32 %r1, [%in]"), "ok");
  const char* look = "ld.volatile.shared.u32 %r1, [flag]";
  EXPECT_EQ(message("membar.cta; st.volatile.shared.u32 [flag], 1", look, "membar.cta;"), "ok");
  EXPECT_EQ(message("st.volatile.shared.u32 [flag], 1", look, "membar.cta;"), kRace);
}

TEST(PtxRaces, ALockNeedsItsFences) {
  const auto locked = [](const char* fence) {
    return fmt::format(
        R"(spin: atom.shared.cas.b32 %r1, [flag], 0, 1; setp.ne.u32 %p2, %r1, 0; @%p2 bra spin; {0}
        ld.shared.u32 %r1, [s]; add.u32 %r1, %r1, 1; st.shared.u32 [s], %r1; {0} atom.shared.exch.b32 _, [flag], 0;
        bar.sync 0; ld.shared.u32 %r0, [s];)",
        fence);
  };
  EXPECT_THAT(r0_after(kStart + locked("membar.cta;"), 40), Each(40));
  EXPECT_EQ(verdict(locked(""), 40), kRace);
}

TEST(PtxRaces, AtomicsRaceWithPlainAccessesOnly) {
  const std::string add = "red.shared.add.u32 [s], 1;";
  EXPECT_EQ(verdict(add + "ld.volatile.shared.u32 %r0, [s]; bar.sync 0; ld.shared.u32 %r0, [s];"),
            "ok");
  EXPECT_EQ(verdict("@%p0 st.shared.u32 [s], 0;" + add), kRace);
  EXPECT_EQ(verdict(add + "setp.eq.u32 %p2, %t, 95; @%p2 ld.shared.u32 %r0, [s];"), kRace);
  EXPECT_EQ(verdict(R"(ld.shared.u32 %r1, [s]; again: mov.u32 %r2, %r1; add.u32 %r3, %r2, 1;
      atom.shared.cas.b32 %r1, [s], %r2, %r3; setp.ne.u32 %p2, %r1, %r2; @%p2 bra again;)"),
            "ok");
}

TEST(PtxRaces, VolatileOrdersNothing) {
  const auto exchange = [](int partner) {
    return verdict(fmt::format("st.volatile.shared.u32 [%r9], %t; xor.b32 %r1, %r9, {}; "
                               "ld.volatile.shared.u32 %r0, [%r1];",
                               4 * partner),
                   64);
  };
  EXPECT_EQ(exchange(32), kRace);
  EXPECT_EQ(exchange(1), "warp-synchronous");
  EXPECT_EQ(
      verdict(
          R"(@!%p0 bra wait; st.volatile.shared.u32 [s], 5; st.volatile.shared.u32 [flag], 1; exit;
      wait: ld.volatile.shared.u32 %r1, [flag]; setp.eq.u32 %p3, %r1, 0; @%p3 bra wait; ld.volatile.shared.u32 %r0, [s];)"),
      "ok");
}

TEST(PtxRaces, ABarrierOrdersOnlyThoseThatTakePart) {
  const auto exchange = [](const char* barrier, int partner, std::uint32_t threads) {
    return verdict(
        fmt::format("st.shared.u32 [%r9], %t; {} xor.b32 %r1, %r9, {}; ld.shared.u32 %r0, [%r1];",
                    barrier, 4 * partner),
        threads);
  };
  const char* pairs = "shr.u32 %r2, %t, 6; add.u32 %r2, %r2, 1; bar.sync %r2, 64;";
  EXPECT_EQ(exchange(pairs, 32, 128), "ok");
  EXPECT_EQ(exchange(pairs, 64, 128), kRace);
  const char* halves = "and.b32 %r2, %t, 16; shl.b32 %r2, 0xFFFF, %r2; bar.warp.sync %r2;";
  EXPECT_EQ(exchange(halves, 8, 32), "ok");
  EXPECT_EQ(exchange(halves, 16, 32), kRace);
}

TEST(PtxRaces, AVoteEndsTheLoadsBeforeItAndPublishesNoStore) {
  const std::string own = "st.shared.u32 [%r9], %t;";
  const std::string other = "xor.b32 %r1, %r9, 4; ld.shared.u32 %r0, [%r1];";
  const std::string vote = "vote.sync.any.pred %p2, %p0, -1;";
  EXPECT_EQ(verdict(other + vote + own), "ok");
  EXPECT_EQ(verdict(other + own), kRace);
  EXPECT_EQ(verdict(own + vote + other), kRace);
}

TEST(PtxRaces, TheGuessOfACompareAndSwapInAnotherFunctionIsNone) {
  EXPECT_THAT(
      r0_after(kStart + R"(ld.shared.u32 %r1, [s]; again: mov.u32 %r2, %r1; call (%r1), bump, (%r2);
      setp.ne.u32 %p2, %r1, %r2; @%p2 bra again; bar.sync 0; ld.shared.u32 %r0, [s];)",
               40,
               ".func (.reg .b32 r) bump(.reg .b32 a) { add.u32 r, a, 1; atom.shared.cas.b32 r, "
               "[0], a, r; }"),
      Each(40));
}

TEST(PtxRaces, ReadsThatAreNotedLateFindWhatThoseNotedAtOnceDo) {
  std::mt19937 random(1);
  int races = 0;
  for (int round = 0; round < 40; ++round) {
    // A store right after each barrier leaves no read to be noted late.
    std::array<std::string, 2> bodies{kStart, kStart + "@%p0 st.shared.u32 [flag], 0;"};
    for (int step = 0; step < 12; ++step) {
      const std::string access = std::array{
          "ld.shared.u32 %r0, [%r1];", "ld.shared.u64 %rd0, [%r1];", "ld.shared.u8 %r0, [%r1];",
          "st.shared.u32 [%r1], %t;",  "bar.warp.sync -1;",          "bar.sync 0;"}[random() % 6];
      const std::string line =
          fmt::format("\nmad.lo.u32 %r1, %t, 8, {}; {}", random() % 16 * 8, access);
      bodies[0] += line;
      bodies[1] += line + (access == "bar.sync 0;" ? "@%p0 st.shared.u32 [flag], 0;" : "");
    }
    const auto findings = [](const std::string& body) {
      std::vector<std::tuple<int, std::int64_t, std::string>> all;
      for (const Finding& each : Bench(body, 96).run().findings)
        all.emplace_back(each.line, each.count, each.message);
      return all;
    };
    const auto late = findings(bodies[0]);
    EXPECT_EQ(late, findings(bodies[1]));
    races += static_cast<int>(std::ranges::count_if(
        late, [](const auto& each) { return std::get<2>(each).ends_with("between"); }));
  }
  EXPECT_GT(races, 20);
}

TEST(PtxRaces, ACopyMayBeReadOnlyAfterItsOwnWait) {
  const std::string copy = "cp.async.ca.shared.global [%r9], [%in], 4;";
  const std::string commit = "cp.async.commit_group;";
  const std::string own = "ld.shared.u32 %r0, [%r9];";
  const std::string first = "ld.shared.u32 %r0, [s];";
  EXPECT_EQ(verdict(copy + "cp.async.wait_all;" + own), "ok");
  EXPECT_EQ(verdict(copy + "cp.async.wait_all;" + first), kRace);
  EXPECT_EQ(verdict(copy + commit + commit + "cp.async.wait_group 1; bar.sync 0;" + first), "ok");
  EXPECT_EQ(verdict(copy + commit + "cp.async.wait_group 1;" + own), kRace);
  EXPECT_EQ(verdict(copy + "cp.async.wait_group 0;" + own), kRace);
  EXPECT_EQ(verdict("cp.async.ca.shared.global [s], [%in], 4; cp.async.wait_all;" + first), "ok");
  EXPECT_THAT(only_finding(kStart + copy + commit + "bar.sync 0;" + own).message,
              HasSubstr("nothing has waited for that copy"));
  const std::string signal = "@%p0 " + copy + "@%p0 cp.async.mbarrier.arrive.noinc.shared.b64 [b];";
  EXPECT_EQ(verdict(signal + "w: mbarrier.try_wait.parity.b64 %p2, [b], 0; @!%p2 bra w;" + first),
            "ok");
  EXPECT_EQ(verdict(signal + "bar.sync 0;" + first), kRace);
}

TEST(PtxRaces, ABulkCopyEndsThePhaseThatExpectsItsBytes) {
  const auto body = [](int expected, const char* wait) {
    return fmt::format(
        R"(@%p0 st.u32 [%in+20], 9; @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [b], {};
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%in], 32, [b];
        {} ld.shared.u32 %r0, [s+20];)",
        expected, wait);
  };
  const char* wait = "w: mbarrier.try_wait.parity.shared.b64 %p2, [b], 0, 1000; @!%p2 bra w;";
  EXPECT_THAT(r0_after(kStart + body(32, wait), 64), Each(9));
  EXPECT_EQ(verdict(body(32, "bar.sync 0;")), kRace);
  EXPECT_EQ(verdict(body(48, wait), 1), "deadlock");
}

}  // namespace
}  // namespace ktsim::ptx::test
