// Scalar instructions, against values worked out from the ISA's definitions.
#include <gtest/gtest.h>

#include <random>

#include "isa/numerics/real_arithmetic.h"
#include "tests/isa/ptx/bench.h"

namespace ktsim::ptx::test {
namespace {

/// Statements, and what they leave in the one register numbered 0 that they write.
struct Case {
  const char* text;
  std::uint64_t result;
};

void check(std::initializer_list<Case> cases) {
  for (const auto& [text, result] : cases) {
    Bench bench(
        "mov.b64 %rd0, 0; mov.b32 %r0, 0; mov.b16 %h0, 0; mov.pred %p0, 0;"
        "mov.pred %p1, 0; mov.pred %p2, 0;" +
            std::string(text) + R"(; st.u64 [%out], %rd0; st.u32 [%out+8], %r0;
      st.u16 [%out+16], %h0; @%p0 st.u32 [%out+24], 1;)",
        1);
    EXPECT_TRUE(bench.run().findings.empty()) << text;
    const auto out = bench.out<std::uint64_t>(4);
    EXPECT_EQ(out[0] | out[1] | out[2] | out[3], result) << text;
  }
}

TEST(PtxScalar, IntegerArithmetic) {
  check({{"add.u16 %h0, 0xFFFF, 2", 1},
         {"add.sat.s32 %r0, 0x7FFFFFFF, 1", 0x7FFF'FFFF},
         {"sub.sat.s32 %r0, -2, 0x7FFFFFFF", 0x8000'0000},
         {"mul.hi.u64 %rd0, -1, -1", 0xFFFF'FFFF'FFFF'FFFE},
         {"mul.hi.s64 %rd0, -1, 5", 0xFFFF'FFFF'FFFF'FFFF},
         {"mul.wide.s16 %r0, 0xFFFE, 3", 0xFFFF'FFFA},
         {"mad.wide.u32 %rd0, -1, 2, 0x100000000", 0x2'FFFF'FFFE},
         {"mad.hi.sat.s32 %r0, 0x40000000, 16, 0x7FFFFFFE", 0x7FFF'FFFF},
         {"mul24.hi.s32 %r0, 0x12800000, 2", 0xFFFF'FF00},
         {"mad24.lo.u32 %r0, 0x01000003, 5, 1", 16},
         {"div.s32 %r0, -7, 2", 0xFFFF'FFFD},
         {"rem.s32 %r0, -7, 2", 0xFFFF'FFFF},
         {"div.s64 %rd0, 0x8000000000000000, -1", 0x8000'0000'0000'0000},
         {"div.u32 %r0, 7, 0", 0},
         {"abs.s16 %h0, 0xFFFB", 5},
         {"neg.s32 %r0, 1", 0xFFFF'FFFF},
         {"min.s16 %h0, 0x8000, 1", 0x8000},
         {"max.u32 %r0, -1, 1", 0xFFFF'FFFF},
         {"sad.s32 %r0, -3, 4, 10", 17},
         {"dp4a.s32.u32 %r0, 0xFF020100, 0xFF030405, 300", 55},
         {"dp2a.hi.u32.s32 %r0, 0x00020003, 0xFF040000, 0", 10}});
}

TEST(PtxScalar, PairsOfIntegersAndRectifiedExtremes) {
  check({{"add.u16x2 %r0, 0x0001FFFF, 0x00020002", 0x0003'0001},
         {"min.s16x2 %r0, 0x0005FFFF, 0x00020002", 0x0002'FFFF},
         {"max.u16x2 %r0, 0x0005FFFF, 0x00020002", 0x0005'FFFF},
         {"min.relu.s16x2 %r0, 0x0005FFFF, 0x00020002", 0x0002'0000},
         {"max.relu.s32 %r0, -3, -2; add.u32 %r0, %r0, 1", 1}});
}

TEST(PtxScalar, TheSpecialCasesOfApproximations) {
  check({{"rcp.approx.ftz.f64 %rd0, 0d40080000FFFFFFFF", 0x3FD5'5555'0000'0000},
         {"rsqrt.approx.ftz.f64 %rd0, 0d40100000FFFFFFFF", 0x3FE0'0000'0000'0000},
         {"rcp.approx.ftz.f64 %rd0, 0d800FFFFFFFFFFFFF", 0xFFF0'0000'0000'0000},
         {"rcp.approx.ftz.f64 %rd0, 0d7FEFFFFF00000000", 0},
         {"rsqrt.approx.ftz.f64 %rd0, -1.0", 0x7FFF'FFFF'0000'0000},
         {"div.approx.f32 %r0, 0f7E800000, 0f7E800000", 0x3F80'0000},
         {"div.approx.f32 %r0, 0f7E800000, 0fFE800001", 0x8000'0000},
         {"div.approx.f32 %r0, 0f7F800000, 0f7F000000", 0x7FFF'FFFF},
         {"div.full.f32 %r0, 0f7E800000, 0f7F000000", 0x3F00'0000},
         {"abs.f64 %rd0, 0dFFF0000000000001", 0xFFF0'0000'0000'0001}});
}

TEST(PtxScalar, CarryChains) {
  check({{"add.cc.u32 %r1, -1, 1; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 5, 0", 6},
         {"add.cc.u64 %rd1, -1, 1; addc.u64 %rd1, 0, 0; addc.u64 %rd0, 0, 0", 1},
         {"sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 4, -1; subc.u32 %r0, 5, 0", 4},
         {"sub.cc.s32 %r1, -1, 1; subc.u32 %r0, 5, 0", 5},
         {"sub.cc.u32 %r1, 7, 7; addc.u32 %r0, 4, 0", 5},
         {"sub.cc.u64 %rd1, 6, 7; addc.u32 %r0, 4, 0", 4},
         {"add.cc.u32 %r1, 1, 1; subc.u32 %r0, 5, 0", 4},
         {"mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xFFFF'FFFF}});
}

TEST(PtxScalar, Bits) {
  check({{"shl.b32 %r0, 1, 256", 0},
         {"shr.s16 %h0, 0x8000, 300", 0xFFFF},
         {"shr.u32 %r0, -1, 28", 15},
         {"shf.l.wrap.b32 %r0, 0xAB000000, 0x12, 40", 0x12AB},
         {"shf.r.clamp.b32 %r0, 1, 2, 40", 2},
         {"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x6A", 0x6A},
         {"xor.pred %p0, 1, -1", 0},
         {"not.pred %p0, 0", 1},
         {"cnot.b16 %h0, 0", 1},
         {"bfe.s32 %r0, 0x80000000, 40, 4", 0xFFFF'FFFF},
         {"bfe.s32 %r0, 0xA0, 4, 4", 0xFFFF'FFFA},
         {"bfe.u64 %rd0, -1, 60, 200", 15},
         {"bfi.b32 %r0, 0xFF, 1, 28, 8", 0xF000'0001},
         {"bmsk.wrap.b32 %r0, 36, 35", 0x70},
         {"szext.clamp.s32 %r0, 0x1C, 3", 0xFFFF'FFFC},
         {"popc.b32 %r0, -1", 32},
         {"clz.b64 %r0, 0", 64},
         {"bfind.s32 %r0, -5", 2},
         {"bfind.shiftamt.u64 %r0, 0", 0xFFFF'FFFF},
         {"fns.b32 %r0, 0xAAAAAAAA, 2, 2", 5},
         {"fns.b32 %r0, 0xAAAAAAAA, 2, -2", 0xFFFF'FFFF},
         {"brev.b32 %r0, 6", 0x6000'0000},
         {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8071", 0xFF80'7711},
         {"prmt.b32.b4e %r0, 0x33221100, 0x77665544, 1", 0x6677'0011}});
}

TEST(PtxScalar, Comparisons) {
  check({{"setp.lt.s16 %p0, 0x8000, 0", 1},
         {"setp.hi.u64 %p0, -1, 0", 1},
         {"setp.ne.f32 %p0, 0f7FC00000, 1.0", 0},
         {"setp.neu.f32 %p0, 0f7FC00000, 1.0", 1},
         {"setp.eq.ftz.f32 %p0, 0f80000001, 0.0", 1},
         {"setp.lt.f64 %p0, -2.0, -1.0", 1},
         {"setp.eq.and.u32 %p1|%p0, 1, 2, %p2", 0},
         {"setp.eq.and.u32 %p1|%p0, 1, 2, !%p2", 1},
         {"setp.gt.f16x2 %p1|%p0, 0x40000000, 0x3C003C00", 1},
         {"set.lt.xor.f32.s32 %r0, 2, 1, !%p1", 0x3F80'0000},
         {"set.gt.u32.f16x2 %r0, 0x40000000, 0x3C003C00", 0xFFFF'0000},
         {"set.le.bf16x2.bf16x2 %r0, 0x40000000, 0x3F803F80", 0x3F80},
         {"selp.u32 %r0, 1, 2, %p1", 2},
         {"slct.u32.f32 %r0, 1, 2, 0f80000000", 1},
         {"slct.u32.s32 %r0, 1, 2, -1", 2},
         {"testp.subnormal.f32 %p0, 0f00000001", 1}});
}

TEST(PtxScalar, FloatArithmetic) {
  check({{"add.rp.f32 %r0, 1.0, 0f00000001", 0x3F80'0001},
         {"add.rp.ftz.f32 %r0, 1.0, 0f00000001", 0x3F80'0000},
         {"sub.rm.f64 %rd0, 1.0, 1.0", 0x8000'0000'0000'0000},
         {"fma.rn.f32 %r0, 0f3F800800, 0f3F800800, 0f1C800000", 0x3F80'1001},
         {"mul.sat.f32 %r0, 0f7F800000, 0.0", 0},
         {"add.sat.f16x2 %r0, 0x3C00BC00, 0x3C000000", 0x3C00'0000},
         {"mul.ftz.f16 %h0, 0x8400, 0x3800", 0x8000},
         {"fma.rn.relu.bf16x2 %r0, 0x4000C000, 0x40404040, 0x3F803F80", 0x40E0'0000},
         {"mul.f64 %rd0, 2.0, 0d7FF0000000000005", 0x7FF8'0000'0000'0005},
         {"div.rz.f32 %r0, 1.0, 3.0", 0x3EAA'AAAA},
         {"rcp.approx.f32 %r0, 3.0", 0x3EAA'AAAB},
         {"sqrt.rm.f64 %rd0, 2.0", 0x3FF6'A09E'667F'3BCC},
         {"rsqrt.approx.f32 %r0, 0f80000000", 0xFF80'0000},
         {"ex2.approx.f16x2 %r0, 0xFC004200", 0x4800},
         {"lg2.approx.f32 %r0, 8.0", 0x4040'0000},
         {"sin.approx.f32 %r0, 1.0", 0x3F57'6AA4},
         {"cos.approx.f32 %r0, 1.0", 0x3F0A'5140},
         {"tanh.approx.bf16 %h0, 0xFF80", 0xBF80},
         {"neg.ftz.f32 %r0, 0f00000001", 0x8000'0000},
         {"abs.f16x2 %r0, 0xBC00C000", 0x3C00'4000},
         {"copysign.f32 %r0, -1.0, 2.0", 0xC000'0000},
         {"min.f32 %r0, 0.0, 0f80000000", 0x8000'0000},
         {"max.f32 %r0, -2.0, -1.0", 0xBF80'0000},
         {"max.f64 %rd0, 0d7FF8000000000000, -2.0", 0xC000'0000'0000'0000},
         {"max.NaN.f16 %h0, 0xFE00, 0", 0x7FFF},
         {"max.xorsign.abs.f32 %r0, -1.0, 2.0", 0xC000'0000}});
}

TEST(PtxScalar, Conversions) {
  check({{"cvt.s8.u32 %r0, 0x180", 0xFFFF'FF80},
         {"cvt.u64.s16 %rd0, 0x8000", 0xFFFF'FFFF'FFFF'8000},
         {"cvt.sat.s64.u64 %rd0, -1", 0x7FFF'FFFF'FFFF'FFFF},
         {"cvt.rn.f32.u64 %r0, 0x8000008000000001", 0x5F00'0001},
         {"cvt.rz.f16.s32 %h0, -100000", 0xFBFF},
         {"cvt.rzi.u64.f32 %rd0, 0f5F000000", 0x8000'0000'0000'0000},
         {"cvt.rni.s8.f64 %r0, -1e300", 0xFFFF'FF80},
         {"cvt.rmi.s32.f32 %r0, 0f80000001", 0xFFFF'FFFF},
         {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
         {"cvt.rzi.u64.f32 %rd0, 0f7FC00000", 0x8000'0000'0000'0000},
         {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000", 0x8000'0000},
         {"cvt.rni.f32.f32 %r0, -0.5", 0x8000'0000},
         {"cvt.rpi.f32.f32 %r0, 0fFF800000", 0xFF80'0000},
         {"cvt.sat.f32.f32 %r0, 1.5", 0x3F80'0000},
         {"cvt.f32.bf16 %r0, 0x3FC0", 0x3FC0'0000},
         {"cvt.rn.satfinite.f16.f32 %h0, 1e9", 0x7BFF},
         {"cvt.rn.relu.f16x2.f32 %r0, 1.0, -1.0", 0x3C00'0000},
         {"mov.f16 %h0, 0d3FF0020000000001", 0x3C01},
         {"cvt.rna.tf32.f32 %r0, 0f3F801000", 0x3F80'2000},
         {"cvt.rn.satfinite.e5m2x2.f32 %h0, 1e9, -1.0", 0x7BBC},
         {"cvt.rn.satfinite.e4m3x2.f16x2 %h0, 0xFE00FC00", 0x7FFE},
         {"cvt.rn.f16x2.e4m3x2 %r0, 0x7E01", 0x5F00'1800},
         {"cvt.pack.sat.s4.s32.b32 %r0, -100, 100, 0xAB", 0xAB87},
         {"cvt.pack.sat.u16.s32 %r0, 70000, -1", 0xFFFF'0000}});
}

TEST(PtxScalar, Video) {
  check({{"vshr.u32.u32.u32.clamp.add %r0, 0x80000000, 16, 5", 0x8005},
         {"vshr.s32.s32.u32.clamp %r0, -2, 99", 0xFFFF'FFFF},
         {"vshl.u32.u32.u32.sat.wrap %r0, 0x40000000, 34", 0xFFFF'FFFF},
         {"mov.b32 %r1, 0x80FF0001; vadd.s32.u32.s32 %r0, %r1.b2, %r1.b3", 127},
         {"vsub.s32.u32.u32.sat %r0.b1, 0, 999, 0x11223344", 0x1122'8044},
         {"vabsdiff.s32.s32.u32.min %r0, -1, -1, 7", 7},
         {"vset.s32.u32.lt.add %r0, -1, 0, 4", 5},
         {"vadd4.u32.u32.u32.sat %r0, 0xF0F00102, 0x200F0101, 0", 0xFFFF'0203},
         {"vsub2.s32.s32.s32 %r0.h1, 0x00010000, 0x00030000, 0x1234", 0xFFFE'1234},
         {"vabsdiff4.u32.u32.u32.add %r0, 0x01FF0005, 0x03000002, 1000", 1260},
         {"vavrg2.s32.s32.s32 %r0, 0xFFFD0003, 0, 0", 0xFFFE'0002},
         {"vset4.s32.s32.gt %r0, 0x01FF0002, 0, 0", 0x0100'0001},
         {"mov.b32 %r1, 0x04030201; mov.b32 %r2, 0x08070605;"
          "vmax4.u32.u32.u32 %r0.b310, %r1.b0123, %r2.b0070, -1",
          0x01FF'0804},
         {"vmin2.u32.u32.u32 %r0, 0x00010009, 0x00020003, 0", 0x0001'0003}});
}

TEST(PtxScalar, Atomics) {
  check(
      {{"st.u32 [%in], 5; atom.inc.u32 %r1, [%in], 5; atom.dec.u32 %r0, [%in], 9", 0},
       {"red.dec.u32 [%in], 9; atom.exch.b32 %r0, [%in], 1", 9},
       {"atom.cas.b16 %h1, [%in], 0, 7; atom.cas.b16 %h1, [%in], 0, 8; ld.u32 %r0, [%in]", 7},
       {"red.min.s32 [%in], -3; red.max.u32 [%in], 3; ld.u32 %r0, [%in]", 0xFFFF'FFFD},
       {"red.add.noftz.f16x2 [%in], 0x3C000001; ld.u32 %r0, [%in]", 0x3C00'0001},
       {"st.u64 [%in], 12; red.and.b64 [%in], 6; red.or.b64 [%in], 0x100000001;"
        "red.xor.b64 [%in], 3; atom.add.u64 %rd0, [%in], 1",
        0x1'0000'0006},
       {"red.max.s64 [%in], -1; red.add.f64 [%in], 1.5; ld.u64 %rd0, [%in]", 0x3FF8'0000'0000'0000},
       {"red.add.noftz.bf16 [%in], 0x3F80; red.add.noftz.bf16 [%in], 0x3F80; ld.u32 %r0, [%in]",
        0x4000},
       {"red.add.f32 [%in], 0f00000001; ld.u32 %r0, [%in]", 0},
       {".shared .u32 s; st.u32 [s], 0; red.add.f32 [s], 0f00000001; ld.u32 %r0, [s]", 1}});
}

TEST(PtxScalar, AtomicsGiveEachThreadItsOwnTicket) {
  Bench bench("atom.relaxed.gpu.global.add.u32 %r0, [%in], 1;" + kStoreR0, 48, 2);
  bench.run();
  for (std::uint32_t thread = 0; const std::uint32_t ticket : bench.out(96))
    EXPECT_EQ(ticket, thread++);
}

TEST(PtxScalar, AtomicFloatSumsKeepTheOrderOfBlocksOnAnyNumberOfThreads) {
  float sum = 0;
  for (int thread = 0; thread < 64 * 20; ++thread) sum += 1 / static_cast<float>(thread + 1);
  for (const int threads : {1, 2, 7}) {
    Bench bench(
        "add.u32 %r0, %t, 1; cvt.rn.f32.u32 %f0, %r0; rcp.rn.f32 %f0, %f0;"
        "red.global.add.f32 [%out], %f0;",
        64, 20);
    bench.run({.threads = threads});
    EXPECT_EQ(bench.out<float>(1).front(), sum);
  }
}

TEST(PtxScalar, IdleLanesKeepTheirRegistersAndCarries) {
  Bench bench(R"(setp.eq.u32 %p1, %t, 1; @%p1 add.cc.u32 %r1, -1, 1; @%p1 setp.eq.u32 %p2, 0, 0;
    selp.u32 %r1, 10, 0, %p2; addc.u32 %r0, %r1, 0;)" +
              kStoreR0);
  bench.run();
  EXPECT_EQ(bench.out(3), (std::vector<std::uint32_t>{0, 11, 0}));
}

TEST(PtxScalar, TheHostsArithmeticGivesThePlainBits) {
  constexpr int kThreads = 4096;
  Bench bench(R"(mad.wide.u32 %rd1, %t, 16, %in; ld.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];
    add.f32 %f4, %f1, %f2; sub.f32 %f5, %f1, %f2; mul.f32 %f6, %f1, %f2;
    fma.rn.f32 %f7, %f1, %f2, %f3;
    mad.wide.u32 %rd1, %t, 16, %out; st.v4.f32 [%rd1], {%f4, %f5, %f6, %f7};)",
              256, kThreads / 256);
  std::mt19937 random(1);
  std::vector<std::uint32_t> in(4 * kThreads);
  for (std::uint32_t& bits : in)
    bits =
        random() & std::array{0xFFFF'FFFFU, 0x80FF'FFFFU, 0xBF80'0801U, 0xFF80'0000U}[random() % 4];
  bench.put(in);
  bench.run();
  const auto out = bench.out(in.size());
  using namespace numerics;
  for (std::size_t index = 0; index < in.size(); index += 4) {
    const Real a = decode(kBinary32, in[index]);
    const Real b = decode(kBinary32, in[index + 1]);
    const std::array plain{sum(a, b, {}),
                           sum(a, decode(kBinary32, in[index + 1] ^ kBinary32.sign()), {}),
                           product(a, b), sum(product(a, b), decode(kBinary32, in[index + 2]), {})};
    for (std::size_t at = index; const Real& result : plain)
      ASSERT_EQ(out[at++], round_to(kBinary32, result));
  }
}

TEST(PtxScalar, RefusesWhatAnInstructionDoesNotHave) {
  for (const char* text : {"add.b32 %r0, 1, 2;",
                           "add.sat.u32 %r0, 1, 2;",
                           "add.cc.u16 %h0, 1, 2;",
                           "mul.u32 %r0, 1, 2;",
                           "mul.wide.u64 %rd0, 1, 2;",
                           "shl.u32 %r0, 1, 2;",
                           "setp.lt.b32 %p0, 1, 2;",
                           "setp.ltu.s32 %p0, 1, 2;",
                           "set.lt.f32.f16 %r0, 1, 2;",
                           "add.rz.f16 %h0, 1, 2;",
                           "add.ftz.f64 %fd0, 1, 2;",
                           "add.relu.f32 %f0, 1, 2;",
                           "fma.f32 %f0, 1, 2, 3;",
                           "div.approx.f64 %fd0, 1, 2;",
                           "sin.f32 %f0, 1;",
                           "cvt.f16.f32 %h0, 1;",
                           "cvt.rn.f64.f32 %fd0, 1;",
                           "cvt.rn.s32.f32 %r0, 1;",
                           "cvt.rn.e4m3x2.f32 %h0, 1, 2;",
                           "cvt.u32.b32 %r0, 1;",
                           "cvt.sat.s32.u16 %r0, 1;",
                           "vadd4.u32.u32.u32 %r0, %r1.h10, %r2, 0;",
                           "vadd2.u32.u32.u32 %r0, %r1.h0, %r2, 0;",
                           "vadd.u32.u32.u32 %r0, %r1.b4, %r2;",
                           "vadd2.u32.u32.u32.sat.add %r0, 1, 2, 3;",
                           "ld.pred %p0, [%in];",
                           "atom.inc.s32 %r0, [%in], 1;",
                           "atom.local.add.u32 %r0, [%in], 1;",
                           "red.exch.b32 [%in], 1;"})
    EXPECT_THROW(Bench{text}, InputError) << text;
}

}  // namespace
}  // namespace ktsim::ptx::test
