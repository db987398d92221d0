// Each RV32IM instruction. The words are GNU as's, and the results those of unbounded integers.
#include "isa/rv32/hart.h"

#include <gtest/gtest.h>

#include <cstring>

namespace ktsim::rv32 {
namespace {

using U32 = std::uint32_t;
using enum Trap::Cause;

constexpr U32 kPc = 0x8000'0000;
constexpr int kRa = 1, kA0 = 10, kA1 = 11, kA2 = 12;

/// A hart with `a` in a1 and `b` in a2, and eight bytes at address 0, after one instruction.
struct Ran final : Bus {
  Ran(U32 word, U32 a, U32 b = 0) {
    hart.x[kA1] = a;
    hart.x[kA2] = b;
    trap = execute(hart, *this, word);
  }
  std::uint64_t cycles() override { return 0x1'0000'0002; }
  std::uint64_t instructions() override { return 0x3'0000'0004; }
  void wait_for_interrupt() override { waited = true; }
  bool waited = false;

  bool load(U32 address, unsigned bytes, U32& value) override {
    if (address < 8) std::memcpy(&value, reinterpret_cast<char*>(&memory) + address, bytes);
    return address < 8;
  }
  bool store(U32 address, unsigned bytes, U32 value) override {
    if (address < 8) std::memcpy(reinterpret_cast<char*>(&memory) + address, &value, bytes);
    return address < 8;
  }

  Hart hart{kPc};
  std::uint64_t memory = 0xF1E2'D3C4'0506'0708;
  std::optional<Trap> trap;
};

TEST(Rv32, Arithmetic) {
  // Among them division's overflow, division by zero, and shifts by more than 31.
  constexpr U32 kOperands[4][2] = {
      {0x8000'0000, 0xFFFF'FFFF}, {0xFFFF'FFF9, 0}, {0xFFFF'FFF9, 2}, {0x1234'5678, 0xFEDC'BA65}};
  constexpr struct {
    const char* text;
    U32 word;
    U32 results[4];
  } kCases[] = {
      {"add a0, a1, a2", 0x00c58533, {0x7fffffff, 0xfffffff9, 0xfffffffb, 0x111110dd}},
      {"sub a0, a1, a2", 0x40c58533, {0x80000001, 0xfffffff9, 0xfffffff7, 0x13579c13}},
      {"sll a0, a1, a2", 0x00c59533, {0x0, 0xfffffff9, 0xffffffe4, 0x468acf00}},
      {"slt a0, a1, a2", 0x00c5a533, {0x1, 0x1, 0x1, 0x0}},
      {"sltu a0, a1, a2", 0x00c5b533, {0x1, 0x0, 0x0, 0x1}},
      {"xor a0, a1, a2", 0x00c5c533, {0x7fffffff, 0xfffffff9, 0xfffffffb, 0xece8ec1d}},
      {"srl a0, a1, a2", 0x00c5d533, {0x1, 0xfffffff9, 0x3ffffffe, 0x91a2b3}},
      {"sra a0, a1, a2", 0x40c5d533, {0xffffffff, 0xfffffff9, 0xfffffffe, 0x91a2b3}},
      {"mul a0, a1, a2", 0x02c58533, {0x80000000, 0x0, 0xfffffff2, 0x94994d58}},
      {"mulh a0, a1, a2", 0x02c59533, {0x0, 0x0, 0xffffffff, 0xffeb498e}},
      {"mulhsu a0, a1, a2", 0x02c5a533, {0x80000000, 0x0, 0xffffffff, 0x121fa006}},
      {"mulhu a0, a1, a2", 0x02c5b533, {0x7fffffff, 0x0, 0x1, 0x121fa006}},
      {"div a0, a1, a2", 0x02c5c533, {0x80000000, 0xffffffff, 0xfffffffd, 0xfffffff1}},
      {"divu a0, a1, a2", 0x02c5d533, {0x0, 0xffffffff, 0x7ffffffc, 0x0}},
      {"rem a0, a1, a2", 0x02c5e533, {0x0, 0xfffffff9, 0xffffffff, 0x1234263}},
      {"remu a0, a1, a2", 0x02c5f533, {0x80000000, 0xfffffff9, 0x1, 0x12345678}},
      {"or a0, a1, a2", 0x00c5e533, {0xffffffff, 0xfffffff9, 0xfffffffb, 0xfefcfe7d}},
      {"and a0, a1, a2", 0x00c5f533, {0x80000000, 0x0, 0x0, 0x12141260}},
      {"addi a0, a1, -2048", 0x80058513, {0x7ffff800, 0xfffff7f9, 0xfffff7f9, 0x12344e78}},
      {"slti a0, a1, -7", 0xff95a513, {0x1, 0x0, 0x0, 0x0}},
      {"sltiu a0, a1, -8", 0xff85b513, {0x1, 0x0, 0x0, 0x1}},
      {"xori a0, a1, -1366", 0xaaa5c513, {0x7ffffaaa, 0x553, 0x553, 0xedcbacd2}},
      {"ori a0, a1, 1365", 0x5555e513, {0x80000555, 0xfffffffd, 0xfffffffd, 0x1234577d}},
      {"andi a0, a1, -256", 0xf005f513, {0x80000000, 0xffffff00, 0xffffff00, 0x12345600}},
      {"slli a0, a1, 13", 0x00d59513, {0x0, 0xffff2000, 0xffff2000, 0x8acf0000}},
      {"srli a0, a1, 31", 0x01f5d513, {0x1, 0x1, 0x1, 0x0}},
      {"srai a0, a1, 17", 0x4115d513, {0xffffc000, 0xffffffff, 0xffffffff, 0x91a}},
      {"lui a0, 0xfedcb", 0xfedcb537, {0xfedcb000, 0xfedcb000, 0xfedcb000, 0xfedcb000}},
      {"auipc a0, 0x80001", 0x80001517, {0x1000, 0x1000, 0x1000, 0x1000}},
  };
  for (const auto& [text, word, results] : kCases) {
    EXPECT_EQ(to_text(word, kPc), text);
    for (int index = 0; index < 4; ++index) {
      const Ran ran(word, kOperands[index][0], kOperands[index][1]);
      EXPECT_EQ(ran.hart.x[kA0], results[index]) << text << ", operands " << index;
      EXPECT_EQ(ran.hart.pc, kPc + 4) << text;
    }
  }
}

TEST(Rv32, Branches) {
  constexpr U32 kOperands[3][2] = {{0xFFFF'FFFF, 1}, {5, 5}, {1, 0xFFFF'FFFF}};
  constexpr struct {
    const char* text;
    U32 word;
    int offset;
    bool taken[3];
  } kCases[] = {
      {"beq a1, a2, 0x7ffff000", 0x80c58063, -4096, {false, true, false}},
      {"bne a1, a2, 0x80000ffc", 0x7ec59ee3, 4092, {true, false, true}},
      {"blt a1, a2, 0x80000800", 0x00c5c0e3, 2048, {true, false, false}},
      {"bge a1, a2, 0x7ffffaa8", 0xaac5d4e3, -1368, {false, true, true}},
      {"bltu a1, a2, 0x80000554", 0x54c5ea63, 1364, {false, false, true}},
      {"bgeu a1, a2, 0x80000008", 0x00c5f463, 8, {true, true, false}},
  };
  for (const auto& [text, word, offset, taken] : kCases) {
    EXPECT_EQ(to_text(word, kPc), text);
    for (int index = 0; index < 3; ++index) {
      EXPECT_EQ(Ran(word, kOperands[index][0], kOperands[index][1]).hart.pc,
                kPc + (taken[index] ? offset : 4))
          << text << ", operands " << index;
    }
  }
}

TEST(Rv32, LoadsAndStores) {
  constexpr std::uint64_t kUntouched = 0xF1E2'D3C4'0506'0708;
  constexpr struct {
    const char* text;
    U32 word, a0;
    std::uint64_t memory;
  } kCases[] = {
      {"lb a0, -1(a1)", 0xfff58503, 0xFFFF'FFF1, kUntouched},
      {"lbu a0, -1(a1)", 0xfff5c503, 0xF1, kUntouched},
      {"lh a0, -4(a1)", 0xffc59503, 0xFFFF'D3C4, kUntouched},
      {"lhu a0, -4(a1)", 0xffc5d503, 0xD3C4, kUntouched},
      {"lw a0, -8(a1)", 0xff85a503, 0x0506'0708, kUntouched},
      {"sb a2, -7(a1)", 0xfec58ca3, 0, 0xF1E2'D3C4'0506'DD08},
      {"sh a2, -6(a1)", 0xfec59d23, 0, 0xF1E2'D3C4'CCDD'0708},
      {"sw a2, -4(a1)", 0xfec5ae23, 0, 0xAABB'CCDD'0506'0708},
      {"lw zero, -8(a1)", 0xff85a003, 0, kUntouched},
      {"fence", 0x0ff0000f, 0, kUntouched},
  };
  for (const auto& [text, word, a0, memory] : kCases) {
    const Ran ran(word, 8, 0xAABB'CCDD);
    EXPECT_EQ(to_text(word, kPc), text);
    EXPECT_FALSE(ran.trap) << text;
    EXPECT_EQ(ran.hart.x[0], 0U) << text;
    EXPECT_EQ(ran.hart.x[kA0], a0) << text;
    EXPECT_EQ(ran.memory, memory) << text;
  }
}

TEST(Rv32, Jumps) {
  const Ran back(0xd54550ef, 0);  // jal ra, .-699052
  EXPECT_EQ(back.hart.pc, kPc - 699052);
  EXPECT_EQ(back.hart.x[kRa], kPc + 4);
  EXPECT_EQ(to_text(0x2a9aa0ef, kPc), "jal ra, 0x800aaaa8");
  const Ran indirect(0xffd585e7, 0x104);  // jalr a1, -3(a1)
  EXPECT_EQ(indirect.hart.pc, 0x100U);
  EXPECT_EQ(indirect.hart.x[kA1], kPc + 4);
}

TEST(Rv32, ReadsItsCountersAndWaits) {
  const std::tuple<U32, const char*, U32> cases[] = {
      {0xC000'2573, "cycle", 2},    {0xC800'2573, "cycleh", 1},   {0xC010'2573, "time", 2},
      {0xC020'2573, "instret", 4},  {0xC820'2573, "instreth", 3}, {0xB000'2573, "mcycle", 2},
      {0xB820'2573, "minstreth", 3}};
  for (const auto& [word, name, value] : cases) {
    EXPECT_EQ(to_text(word, kPc), std::string("csrr a0, ") + name);
    EXPECT_EQ(Ran(word, 0).hart.x[kA0], value) << name;
  }
  EXPECT_TRUE(Ran(0x1050'0073, 0).waited);
}

TEST(Rv32, ATrapLeavesTheHartAsItWas) {
  constexpr struct {
    U32 word;
    Trap::Cause cause;
    U32 address;
  } kCases[] = {
      {0, kIllegal, 0},
      {0xFFFF'FFFF, kIllegal, 0},
      {0x0000'0010, kIllegal, 0},          // addi, but for its low bits
      {0x0205'9513, kIllegal, 0},          // slli a0, a1, 32
      {0x3000'2573, kIllegal, 0},          // csrr a0, mstatus
      {0xC005'A573, kIllegal, 0},          // csrrs a0, cycle, a1
      {0x00000073, kCall, 0},              // ecall
      {0x00100073, kCall, 0},              // ebreak
      {0x002580e7, kMisalignedJump, 10},   // jalr ra, 2(a1)
      {0xffa5a503, kMisalignedAccess, 2},  // lw a0, -6(a1)
      {0xfea59ca3, kMisalignedAccess, 1},  // sh a0, -7(a1)
      {0x0005a583, kWildAccess, 8},        // lw a1, 0(a1)
      {0x7ea58fa3, kWildAccess, 2055},     // sb a0, 2047(a1)
  };
  Hart before{kPc};
  before.x[kA1] = 8;
  for (const auto& [word, cause, address] : kCases) {
    const Ran ran(word, 8);
    ASSERT_TRUE(ran.trap) << to_text(word, kPc);
    EXPECT_EQ(ran.trap->cause, cause) << to_text(word, kPc);
    EXPECT_EQ(ran.trap->address, address) << to_text(word, kPc);
    EXPECT_EQ(ran.hart, before) << to_text(word, kPc);
  }
}

}  // namespace
}  // namespace ktsim::rv32
