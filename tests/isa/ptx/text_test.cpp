// The text of PTX: the forms that it is saved in, what is wrong with it, and its limits.
#include <gmock/gmock.h>

#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string replaced(std::string text, char old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, 1, with);
  return text;
}

/// Each `#` becomes the number of its copy.
std::string repeated(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t index = 0; index < count; ++index)
    result += replaced(text, '#', std::to_string(index));
  return result;
}

TEST(PtxParser, RefusesAStatementWithItsLineAndCause) {
  EXPECT_EQ(refusal("\nfrob.u32  %r0,\t1;"),
            "bench.ptx:11: the instruction frob is not supported\n  frob.u32 %r0, 1");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mov.sat.u32 %r0, 1;", ".sat is not supported"},
      {"mov.u32 %r0, 1, 2;", "too many operands"},
      {"mov.u32 %r0;", "too few operands"},
      {"mov.u32 %r64, 1;", "'%r64' is none"},
      {"mov.u32 %tid.x, 1;", "declared register"},
      {"mov.u32 %r0, %pm0;", "%pm0 is not declared"},
      {"ld.global.v2.u32 {%r0}, [%in];", "should have 2"},
      {"bra nowhere;", "label is not defined"},
      {"a: a: ret;", "defined twice"},
      {"mov.u32 %r0, 0x;", "malformed"},
      {"mov.u32 %r0, 1", "';' is missing"},
      {"/* open", "never closed"},
      {"{", "cut short"},
      {"mov.f32 %f0, 0f3F80;", "0f takes 8 digits"},
      {"mov.u32 %r0, 1 / 0;", "out of range"},
      {"mov.u32 %r0, 1 << 64;", "out of range"},
      {"mov.u32 %r0, %r1 * 2;", "an integer is missing"},
      {"tex.2d.v4.s32.f32 {_, _, _, _}, [1, {0, 0}];", "one of f16 f32"},
      {"mov.u32 %r01, 1;", "'%r01' is none"},
      {".reg .b32 %t;", "%t is declared twice"}};
  for (const auto& [body, cause] : cases) EXPECT_THAT(refusal(body), HasSubstr(cause)) << body;
  EXPECT_THAT(refusal("call other;", ".extern .func other;"), HasSubstr("other has no body"));
  EXPECT_THAT(refusal("mov.u64 %rd0, x;", ".global .u8 x[1] = {1, 2};"), HasSubstr("more values"));
  EXPECT_THAT(refusal("", ".entry other() { frob; }"), HasSubstr("its entries are: bench, other"));
}

TEST(PtxParser, AnyCutOrEditOfAFileIsAKernelOrAnInputError) {
  const std::string good = R"(.version 8.0
    .global .align 4 .u32 t[2][2] = {{1}, {0x2, -3}};
    .func (.param .b32 r) f(.param .b32 a) { .reg .b32 x; ld.param.b32 x, [a]; st.param.b32 [r], x; ret; }
    .entry k() { .reg .pred p; .reg .v2 .b32 v; .shared .b8 s[8]; .loc 1 2 3
      ld.global.v2.b32 v, [t+8]; l: st.shared.b32 [s+4], v.x; bar.sync 0;
      { .param .b32 a, r; st.param.b32 [a], 1.5; call (r), f, (a); } @p bra l; })";
  int refused = 0;
  for (std::size_t at = 0; at < good.size(); ++at) {
    for (const std::string& text : {good.substr(0, at), good.substr(0, at) + good.substr(at + 1),
                                    good.substr(0, at) + "9" + good.substr(at)}) {
      try {
        Launch launch{{1, 1, 1}, {2, 1, 1}, 0, {}, {}, {}, {}};
        run(load_kernel(text, "k.ptx"), launch, {.statement_limit = 100});
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, good.size());
  EXPECT_LT(refused, 3 * good.size());
}

TEST(PtxParser, ConstantExpressionsAreWorkedOut) {
  for (const auto& [text, value] : {std::pair{"4*8+(1<<2)", 36},
                                    {"10-3-2", 5},
                                    {"(0xF0 & 0xCC) | 0xAA ^ 1", 0xEB},
                                    {"~-WARP_SZ / 2 >> 1", 7},
                                    {"(7)", 7},
                                    {"-1 < 0 ? 4 : 5", 4},
                                    {"-1 < 0U ? 4 : 5", 5},
                                    {"-8 >> 1 == -4 && !0", 1},
                                    {"(.u64)-8 >> 61", 7},
                                    {"7 % 4 + (2 != 2 || 3 <= 3)", 4},
                                    {"1.5 * 2.0 > 2.5", 1}})
    EXPECT_THAT(r0_after(std::string("mov.u32 %r0, ") + text + ";", 1), ElementsAre(value)) << text;
  EXPECT_THAT(r0_after("ld.u32 %r0, [t + 4*4 - 8];", 1, ".global .u32 t[] = {1, 2, 1 + 2};"),
              ElementsAre(3));
}

TEST(PtxParser, TakesPrototypesWithoutASemicolonAliasesAndElementsOfArrays) {
  EXPECT_THAT(
      r0_after("ld.global.u32 %r1, t[1]; call (%r0), other, (%r1); add.u32 %r0, %r0+1, 0;", 1,
               R"(.func (.reg .u32 r) twice(.reg .u32 a)
      .func (.reg .u32 r) twice(.reg .u32 a) { add.u32 r, a, a; }
      .func (.reg .u32 r) other(.reg .u32 a); .alias other, twice; .global .u32 t[] = {5, 6};)"),
      ElementsAre(13));
}

TEST(PtxParser, WhatIsLeftOutIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"wgmma.fence.sync.aligned;", "wgmma is not supported"},
      {"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0}, %rd0, %rd1, 1, 1, -1, 0, 0;",
       "wgmma is not supported"},
      {"barrier.cluster.arrive;", "clusters of blocks"},
      {"mov.u32 %r0, %cluster_ctarank;", "register of clusters"},
      {"cp.async.bulk.tensor.1d.shared::cluster.global [%r0], [%rd0, {%r1}], [%r2];",
       "tensor maps"},
      {"tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [old, {0}];", "old is a .texref"}};
  for (const auto& [body, cause] : cases)
    EXPECT_THAT(refusal(body, ".global .texref old;"), HasSubstr(cause)) << body;
  EXPECT_THAT([] { load_kernel(".version 8.0 .entry k() .reqnctapercluster 2 {}", "k.ptx"); },
              ThrowsMessage<InputError>(HasSubstr("clusters of blocks")));
}

TEST(PtxParser, ABlockMustBeWhatTheEntryAsksFor) {
  const auto outcome = [](const std::string& directive, Dim3 block) -> std::string {
    try {
      Launch launch{{1, 1, 1}, block, 0, std::vector<std::byte>(4), {}, {}, {}};
      run(load_kernel(".version 8.0 .entry k(.param .u32 n) " + directive + " {}", "k.ptx"),
          launch);
      return "ok";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  EXPECT_EQ(outcome(".reqntid 8, 2", {8, 2, 1}), "ok");
  EXPECT_EQ(outcome(".reqntid 8, 2", {16, 1, 1}),
            "k.ptx: k has a .reqntid, which a block of (16,1,1) breaks\nk\n  parameter 0 at byte "
            "0: .u32 n\n  a block must be (8,2,1)");
  EXPECT_EQ(outcome(".maxntid 8, 2 .minnctapersm 2", {16, 1, 1}), "ok");
  EXPECT_THAT(outcome(".maxntid 8, 2", {17, 1, 1}), HasSubstr("at most 16 threads"));
  EXPECT_THAT(outcome(".reqntd 8", {8, 1, 1}), HasSubstr("a known directive"));
}

TEST(PtxParser, AFindingHasTheLineOfItsSource) {
  const std::string files = ".file 1 \"add.cu\"\n.file 2 \"math.h\", 0, 0";
  EXPECT_EQ(Bench(".loc 1 7 3\ntrap;", 1, 1, files).run().findings.at(0).source, "add.cu:7");
  EXPECT_EQ(Bench(".loc 1 7 3\n.loc 2 20 1, function_name f, inlined_at 1 7 3\ntrap;", 1, 1, files)
                .run()
                .findings.at(0)
                .source,
            "add.cu:7, inlined from math.h:20");
}

TEST(PtxParser, APointerInAPackedStructureIsGivenByteByByte) {
  std::string bytes;
  for (int byte = 0; byte < 8; ++byte)
    bytes += (byte == 0 ? "0xFF" : ", 0xFF") + repeated("00", byte) + "(generic(t)+4)";
  EXPECT_THAT(r0_after("ld.u64 %rd0, [p]; ld.u32 %r0, [%rd0];", 1,
                       ".global .u32 t[] = {5, 6}; .global .u8 p[] = {" + bytes + "};"),
              ElementsAre(6));
}

TEST(PtxParser, HowAFileWasSavedChangesNothing) {
  const std::string clean = R"(.version 9.0
    .target sm_89, debug
    .address_size 64
    .file 1 "a_b.cu", 1234, 56
    .global .u32 table[][2] = {{1, 2}, {3, 4}};
    .visible .entry k(.param .u64 in, .param .u64 out) .maxntid 32, 1, 1 {
      .reg .b32 r; .reg .b64 a; /* over
      lines */ .loc 1 2 3, function_name $L__info+4, inlined_at 1 5 6
      ld.param.u64 a, [out];
      .loc 1 7 0
      ld.global.u32 r, [table+12];
      st.u32 [a], r;
    })";
  const std::string commented = "// a comment\n" + clean;
  const auto store_of = [](const std::string& text) {
    Bench bench("", 1);
    bench.kernel = load_kernel(text, "k.ptx");
    EXPECT_TRUE(bench.run().findings.empty());
    EXPECT_THAT(bench.out(1), ElementsAre(4));
    const Statement& store = bench.kernel.functions.front().statements.at(2);
    EXPECT_EQ(store.text, "st.u32 [a], r");
    return store.line;
  };
  for (const std::string& text : {commented, "\xEF\xBB\xBF" + commented, commented + '\n' + '\0',
                                  replaced(commented, ' ', "\t"), replaced(commented, '\n', "\r\n"),
                                  replaced(commented, '\n', "\r")})
    EXPECT_EQ(store_of(text), 13);
  EXPECT_EQ(store_of(replaced(commented, '\n', "\n \n")), 25);
  EXPECT_EQ(store_of(replaced(clean, '\n', " ")), 1);
}

TEST(PtxLimits, ANewerVersionIsRefusedByName) {
  EXPECT_THAT([] { load_kernel(".version 10.1", "k.ptx"); },
              ThrowsMessage<InputError>(HasSubstr("k.ptx:1: PTX 10.1 is newer than 9.x")));
}

TEST(PtxLimits, TextPastALimitIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {std::string(99'999, '{'), "braces nest more than 64 deep"},
      {"mov.u32 %r0, " + std::string(99'999, '{'), "an operand nests more than 16 deep"},
      {"mov.u32 %r0, " + repeated("-(1+", 9999), "an operand nests more than 16 deep"},
      {"ld" + repeated(".ca", 9999) + ".u32 %r0, [%in];", "there are more than 32 modifiers"},
      {".local .b8 a" + repeated("[1]", 17) + ";", "an array has more than 16 dimensions"},
      {".local .b8 a[4294967296][4294967296];", "an array has more than 536870912 bytes"},
      {".global .b8 a[][536870912] = {{1}, {2}};", "an array has more than 536870912 bytes"},
      {".global .b8 a[536870912], b; mov.u64 %rd0, a; mov.u64 %rd0, b;",
       "the variables take more than 536870912 bytes"},
      {".shared .b8 a[1048576], b;", "a block needs more than 1048576 bytes of shared memory"},
      {".local .b8 a[524289]; mov.u64 %rd0, a;", "a thread needs more than 524288 bytes"},
      {".shared .align 131072 .b8 a;", "a count must be an integer up to 65536"},
      {repeated("mov.v4.b32 {_,_,_,_}, {1#1, 1#2, 1#3, 1#4};", kMaxRegisters / 4),
       "a function uses more than 262144 registers"},
      {"a: list: .branchtargets a" + repeated(",a", 1024) + repeated("; brx.idx 0, list", 1024) +
           ";",
       "a function has more than 1048576 branch targets"}};
  for (const auto& [body, cause] : cases)
    EXPECT_THAT(refusal(body), HasSubstr("bench.ptx:10: " + cause));
}

TEST(PtxLimits, ARegisterCostsNothingUntilItIsUsed) {
  EXPECT_THAT(
      r0_after(".reg .b32 x<4000000000>; mov.u32 x3999999999, 5; mov.u32 %r0, x3999999999;", 1),
      ElementsAre(5));
}

TEST(PtxLimits, AStackOverflowSaysWhatRanOut) {
  const auto overflow = [](const std::string& body) {
    const std::string function = ".func f() { .reg .b64 x; " + body + " call f; }";
    return Bench("call f;", 1, 1, function).run().findings.at(0).message;
  };
  EXPECT_THAT(overflow(""), HasSubstr("1024 calls"));
  EXPECT_THAT(overflow(repeated("mov.b64 x, #;", 300)), HasSubstr("262144 registers"));
  EXPECT_THAT(overflow(".local .b8 a[4096]; mov.b64 x, a;"), HasSubstr("524288 bytes"));
}

TEST(PtxLimits, ALaunchPastALimitIsRefused) {
  const auto refuses = [](const std::function<void(Launch&)>& change, const std::string& cause) {
    Bench bench("");
    change(bench.launch);
    EXPECT_THAT([&] { bench.run(); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refuses([](Launch& launch) { launch.block = {32, 32, 2}; }, "1 to 1024 threads");
  refuses([](Launch& launch) { launch.grid = {1 << 30, 1 << 30, 16}; }, "1073741824 blocks");
  refuses([](Launch& launch) { launch.dynamic_shared_bytes = UINT64_MAX; }, "shared memory");
  refuses(
      [](Launch& launch) {
        launch.surfaces[1] = {Bench::kIn, 1, 1, 0, 32};
      },
      "no valid format");
}

}  // namespace
}  // namespace ktsim::ptx::test
