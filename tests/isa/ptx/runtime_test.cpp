// What CUDA gives a kernel besides instructions, and the values that nothing has set.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Kind = Finding::Kind;

std::string text(std::string_view name, std::string_view letters) {
  return fmt::format(".global .b8 {}[] = {{{}, 0}};", name,
                     fmt::join(std::vector<int>(letters.begin(), letters.end()), ", "));
}

TEST(PtxRuntime, PrintfFormatsAsCDoesAndInTheOrderOfBlocks) {
  const std::string body =
      R"(.local .align 8 .b8 a[48]; st.local.v2.u32 [a], {%t, -5}; st.local.f64 [a+8], 2.5;
      st.local.u32 [a+16], 65; st.local.u64 [a+24], word; st.local.u64 [a+32], -1; st.local.v2.u32 [a+40], {4, 255};
      cvta.local.u64 %rd0, a; call (%r0), vprintf, (form, %rd0);)" +
      kStoreR0;
  const std::string module =
      text("form", "%+u %+04d %.2f %c|%-4.2s|%llx %#*hhx 100%%\n") + text("word", "abc");
  std::string wanted;
  for (int thread = 0; thread < 16; ++thread)
    wanted += fmt::format("{} -005 2.50 A|ab  |ffffffffffffffff 0xff 100%\n", thread);
  for (const int threads : {1, 3}) {
    Bench bench(body, 2, 8, module);
    EXPECT_EQ(bench.run({.threads = threads}).output, wanted);
    EXPECT_THAT(bench.out(16), Each(8));
  }
}

TEST(PtxRuntime, AFailedAssertionGivesItsText) {
  const Result result = Bench("call __assertfail, (m, f, 7, k, 1);", 1, 1,
                              text("m", "i < n") + text("f", "a.cu") + text("k", "void k()"))
                            .run();
  EXPECT_EQ(result.findings.at(0).message, "an assertion fails at a.cu:7, in void k(): i < n");
}

TEST(PtxRuntime, TheHeapFindsEachMisuse) {
  const std::string take = "call (%rd0), malloc, (8);";
  const std::string give = "call free, (%rd0);";
  EXPECT_THAT(r0_after(take + "st.u32 [%rd0+4], %t; ld.u32 %r0, [%rd0+4];" + give, 3),
              ElementsAre(0, 1, 2));
  EXPECT_THAT(r0_after("call (%rd0), malloc, (-1); cvt.u32.u64 %r0, %rd0;" + give, 1),
              ElementsAre(0));
  EXPECT_EQ(only_finding(take + "ld.u32 %r0, [%rd0];").kind, Kind::kUnsetVariable);
  EXPECT_THAT(only_finding(take + "st.u32 [%rd0+8], 1;").message,
              HasSubstr("byte 8 of a block of the heap"));
  EXPECT_THAT(only_finding(take + give + "st.u32 [%rd0], 1;").message, HasSubstr("freed"));
  EXPECT_THAT(only_finding(take + give + give).message, HasSubstr("already freed"));
}

TEST(PtxRuntime, AllocaLastsUntilItsFunctionReturnsAndCalleesLieAboveIt) {
  const std::string callee =
      ".func f() { .reg .b64 p; .local .u32 l; st.local.u32 [l], 0; alloca.u64 p, 400000; "
      "st.local.u32 [p], 0; }";
  EXPECT_THAT(
      r0_after(R"(mad.wide.u32 %rd1, %t, 16, 4; alloca.u64 %rd0, %rd1, 16; st.local.u32 [%rd0], %t;
      call f; call f; ld.local.u32 %r0, [%rd0];)",
               3, callee),
      ElementsAre(0, 1, 2));
  EXPECT_EQ(
      only_finding(
          "stacksave.u64 %rd1; alloca.u64 %rd0, 8; stackrestore.u64 %rd1; st.local.u32 [%rd0], 0;")
          .kind,
      Kind::kBadAccess);
  EXPECT_THAT(only_finding("alloca.u64 %rd0, -1;").message, HasSubstr("the stack overflows"));
}

TEST(PtxRuntime, BlocksMayWaitForLaterOnes) {
  const std::string body = R"(red.global.add.u32 [%in], 1;
      wait: ld.acquire.gpu.u32 %r0, [%in]; setp.lt.u32 %p0, %r0, 200; @%p0 bra wait;)" +
                           kStoreR0;
  for (const int threads : {1, 2}) {
    Bench bench(body, 40, 5);
    EXPECT_TRUE(bench.run({.threads = threads}).findings.empty());
    EXPECT_THAT(bench.out(200), Each(200));
  }
  const Finding stuck = Bench(body, 40, 4).run({.statement_limit = 100'000}).findings.at(0);
  EXPECT_EQ(stuck.kind, Kind::kStatementLimit);
  EXPECT_THAT(stuck.message, HasSubstr("waits for a word of global memory"));
}

TEST(PtxRuntime, ReservedSharedMemoryLiesBesideTheKernelsOwn) {
  EXPECT_THAT(
      r0_after(R"(.shared .u32 s; st.shared.u32 [s], 3; mov.u32 %r1, %reserved_smem_offset_1;
      red.shared.add.u32 [%r1], 1; bar.sync 0; ld.shared.u32 %r0, [%r1]; ld.shared.u32 %r1, [s]; add.u32 %r0, %r0, %r1;)",
               64),
      Each(67));
}

TEST(PtxSymbols, TheHostSetsThemByTheirNamesInTheSourceAndGetsThemBack) {
  const auto bench = [] {
    return Bench("ld.const.u32 %r0, [_ZN2ns4gainE+4]; red.global.add.u32 [total], %r0;", 3, 1,
                 ".const .u32 _ZN2ns4gainE[2]; .global .u32 total;");
  };
  const auto word = [](int value, std::size_t size = 4) {
    std::vector<std::byte> bytes(size);
    bytes[size - 4] = static_cast<std::byte>(value);
    return bytes;
  };
  Bench set = bench();
  set.launch.symbols = {{"ns::gain", word(5, 8)}, {"total", word(1)}};
  EXPECT_TRUE(set.run().findings.empty());
  EXPECT_EQ(set.launch.symbols.at("total"), word(16));

  Bench partly = bench();
  partly.launch.symbols = {{"gain", word(5)}};
  const Result result = partly.run();
  EXPECT_TRUE(result.kernel_is_wrong());
  EXPECT_THAT(result.findings,
              testing::UnorderedElementsAre(testing::Field(&Finding::kind, Kind::kUnsetConstant),
                                            testing::Field(&Finding::kind, Kind::kUnsetVariable)));
  partly.launch.symbols = {{"gain", word(5, 12)}};
  EXPECT_THAT([&] { partly.run(); },
              ThrowsMessage<InputError>(HasSubstr("has 8 bytes, and is given 12")));
  partly.launch.symbols = {{"gian", word(5)}};
  EXPECT_THAT([&] { partly.run(); },
              ThrowsMessage<InputError>(HasSubstr("its variables: ns::gain, total")));
}

TEST(PtxUnset, ARegisterIsReportedWhereItsValueIsUsed) {
  const std::string half = "setp.lt.u32 %p0, %t, 16; @%p0 mov.u32 %r1, 1;\n";
  const Finding sum = only_finding(half + "add.u32 %r0, %r1, 1;" + kStoreR0);
  EXPECT_EQ(sum.kind, Kind::kUnsetResult);
  EXPECT_EQ(sum.count, 16);
  EXPECT_EQ(sum.message,
            "it stores %r0, which comes from %r1; nothing had set that when line 11 read it");
  EXPECT_EQ(only_finding(half + "shfl.sync.idx.b32 %r0, %r1, 16, 31, -1;" + kStoreR0).count, 32);
  EXPECT_EQ(only_finding(half + "and.b32 %r0, %r1, 0;" + kStoreR0).kind, Kind::kUnsetRegister);
  EXPECT_THAT(only_finding("@%p0 bra end; end:").message, HasSubstr("steered by %p0"));
  EXPECT_EQ(only_finding(".shared .u32 s; st.shared.u32 [%r1], 0;").kind, Kind::kUnsetResult);
  // Only the first pass of the loop finds it unset.
  EXPECT_EQ(only_finding("mov.u32 %r1, 0; l: st.u32 [%out], %r0; mov.u32 %r0, 1; add.u32 %r1, %r1, "
                         "1; setp.lt.u32 %p0, %r1, 3; @%p0 bra l;",
                         1)
                .count,
            1);
}

TEST(PtxUnset, ValuesThatAreDroppedAreNoFinding) {
  const std::string half = "setp.lt.u32 %p0, %t, 16; @%p0 mov.u32 %r1, 1;";
  EXPECT_THAT(r0_after(half + "add.u32 %r2, %r1, 1; selp.u32 %r0, %r2, 2, %p0;", 32), Each(2));
  EXPECT_THAT(r0_after(half + "shfl.sync.idx.b32 %r0, %r1, 0, 31, -1;", 32), Each(1));
  EXPECT_THAT(r0_after(half + "mov.b64 %rd0, {%t, %r1}; cvt.u32.u64 %r0, %rd0; @%p0 st.u32 [%in], "
                              "%r1; sub.u32 %r0, %r0, %t;",
                       32),
              Each(0));
}

TEST(PtxHopper, AtomicsTakeVectorsAndElectPicksOneLane) {
  Bench bench(R"(atom.global.add.v2.f32 {%f0, %f1}, [%out], {1.0, 2.0};
      red.global.max.noftz.v2.f16 [%out+8], {0f3F800000, 0fBF800000};
      atom.global.cas.b128 {%rd0, %rd1}, [%out+16], {0, 0}, {3, 4}; atom.global.cas.b128 {%rd0, %rd1}, [%out+16], {3, 0}, {5, 6};
      setp.ge.u32 %p0, %t, 2; @%p0 elect.sync %r0|%p1, 0xC; @!%p0 exit; @%p1 st.u32 [%out+12], %r0;)",
              4);
  EXPECT_TRUE(bench.run().findings.empty());
  EXPECT_THAT(bench.out(8), ElementsAre(0x4080'0000, 0x4100'0000, 0x3C00, 2, 3, 0, 4, 0));
}

TEST(PtxHopper, BulkCopiesStoreAndReduce) {
  Bench bench(
      R"(.shared .align 16 .u32 s[4]; st.shared.v4.u32 [s], {1, 2, 3, 4}; fence.proxy.async.shared::cta;
      cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 16; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
      cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [s], 16;)",
      1);
  EXPECT_TRUE(bench.run().findings.empty());
  EXPECT_THAT(bench.out(5), ElementsAre(2, 4, 6, 8, 0));
  EXPECT_THAT(only_finding("cp.async.bulk.global.shared::cta.bulk_group [%out], [0], 8;").message,
              HasSubstr("a multiple of 16"));
}

TEST(PtxHopper, StmatrixUndoesLdmatrix) {
  for (const char* form : {"", ".trans"}) {
    EXPECT_THAT(
        r0_after(
            fmt::format(
                R"(.shared .align 16 .b8 s[512]; shl.b32 %r9, %t, 4; mad.lo.u32 %r1, %t, 0x10003, 5;
        stmatrix.sync.aligned.m8n8.x2{0}.shared.b16 [%r9], {{%t, %r1}}; bar.warp.sync -1;
        ldmatrix.sync.aligned.m8n8.x2{0}.shared.b16 {{%r2, %r3}}, [%r9];
        sub.u32 %r0, %r3, %r1; sub.u32 %r2, %r2, %t; or.b32 %r0, %r0, %r2;)",
                form),
            32),
        Each(0));
  }
}

}  // namespace
}  // namespace ktsim::ptx::test
