// Kernel words and commands against their documented bits and as text, and descriptor walks.
#include "isa/vector/instruction.h"

#include <gtest/gtest.h>

#include "isa/flit/flit.h"
#include "isa/vector/walk.h"
#include "tests/support/instructions.h"

namespace ktsim::test {
namespace {

TEST(VectorInstruction, KnownWordsHaveTheirBitsAndTheirText) {
  struct Case {
    VectorInstruction word;
    std::uint32_t bits;
    const char* text;
  };
  using enum Source;
  const std::initializer_list<Case> cases{
      {{VectorOp::kFma, 1, 2, 3, 4, kScalar, kChain, kConstant, 2, 1},
       0x3362'4692,
       "VFMA vd=1 va=2 vb=3 vc=4 sa=scalar sb=chain sc=constant pr=2 pm=1"},
      {vst(0, 2, 16), 0xA940'0010, "VST dt=fp16 ad=2 off=16"},
      {vld(15, 7, -1, DataType::kFp32), 0xA2FE'3FFF, "VLD dt=fp32 vd=15 ad=7 off=-1"},
      {vdrain(1, 16), 0xF020'0010, "VDRAIN ad=1 l1=16"},
      {{.op = VectorOp::kDrain, .node = true, .ack = true, .dst = {2, 1}, .buffer = 1},
       0xF304'2200,
       "VDRAIN node=1 ack=1 dst=(2,1) buffer=1"},
      {{.op = VectorOp::kRed, .vd = 1, .kind = Reduction::kExpSum},
       0x9802'00A0,
       "VRED kind=EXPSUM vd=1"},
      {vsetmode(Mode::kTree), 0xC800'6000, "VSETMODE mode=TREE"},
      {kVhalt, 0xF800'0000, "VHALT"},
  };
  for (const auto& [word, bits, text] : cases) {
    EXPECT_EQ(word.packed(), bits) << text;
    EXPECT_EQ(to_string(VectorInstruction::unpack(bits)), text);
  }
}

TEST(VectorCommand, ADescriptorsValueIsSplitLikeAnAddress) {
  const VectorCommand command{.op = CommandOp::kDesc, .ad = 7, .value = 0xFC'0000'0001};
  EXPECT_EQ(to_hex(encode(command)),
            "2e0000000010000000000000000000000000000000000"
            "01f8000000000000000");
  EXPECT_EQ(to_string(decode<VectorCommand>(encode(command))), "DESC ad=7 value=0xfc00000001");
}

TEST(VectorCommand, PrintsOnlyWhatItsOpcodeUses) {
  const auto text = [](int op) {
    Word word{{0xF800'0000}};
    word.set({255, 243}, static_cast<std::uint64_t>(op << 9 | 3));
    return to_string(decode<VectorCommand>(word));
  };
  EXPECT_EQ(text(1), "IMEM addr=3 word=0xf8000000");
  EXPECT_EQ(text(3), "RUN addr=3");
  EXPECT_EQ(text(15), "OP_15");
}

TEST(Walk, StepsDimensionZeroFastestAndThenRepeatsItsLastAddress) {
  const Descriptor descriptor{{100}, {Dimension{1, 2}, Dimension{7, 0}, Dimension{-10, 3}}};
  EXPECT_EQ(descriptor.length(), 6U);
  Walk walk(descriptor, -50);
  for (const std::uint64_t address : {50U, 51U, 40U, 41U, 30U, 31U, 31U, 31U}) {
    EXPECT_EQ(walk.take().value, address);
  }
  EXPECT_EQ(Walk({}, -1).address().value, kAddressSpace - 1);
}

}  // namespace
}  // namespace ktsim::test
