// A cluster's instruction against its documented bits, as text, and the order of a sweep.
#include "isa/cluster/instruction.h"

#include <gtest/gtest.h>

#include "isa/cluster/sweep.h"
#include "tests/support/instructions.h"

namespace ktsim::test {
namespace {

TEST(ClusterInstruction, EachFieldLiesAtItsDocumentedBits) {
  struct Case {
    ClusterInstruction ones;
    Bits bits;
  };
  const std::initializer_list<Case> cases{
      {{.op = ClusterOp{15}}, {255, 252}},
      {{.addr = {0x3'FFFF'FFFF}}, {251, 218}},
      {{.addr = {0xFC'0000'0000}}, {68, 63}},
      {{.n = 0xFFFF}, {217, 202}},
      {{.sel = Side::kB}, {201, 201}},
      {{.acc = true}, {200, 200}},
      {{.gm = 255}, {199, 192}},
      {{.gn = 255}, {191, 184}},
      {{.nk = 255}, {183, 176}},
      {{.anchor = 255}, {175, 168}},
      {{.peers = 0xFF'FFFF}, {167, 144}},
      {{.npeer = 3}, {143, 142}},
      {{.preq = true}, {141, 141}},
      {{.eoff = 255}, {140, 133}},
      {{.aoff = 255}, {132, 125}},
      {{.boff = 255}, {124, 117}},
      {{.emit = true}, {116, 116}},
      {{.fuse = true}, {115, 115}},
      {{.abank = 1}, {114, 114}},
      {{.bbank = 1}, {113, 113}},
      {{.fbank = 1}, {112, 112}},
      {{.dnode = true}, {111, 111}},
      {{.dst = {15, 0}}, {110, 107}},
      {{.dst = {0, 15}}, {106, 103}},
      {{.dbuf = 255}, {102, 95}},
      {{.dflags = 255}, {94, 87}},
      {{.dack = {0, 15}}, {86, 83}},
      {{.dack = {15, 0}}, {82, 79}},
      {{.dmesh = 3}, {78, 77}},
      {{.dfin = {15, 15}}, {76, 69}},
  };
  for (const auto& [ones, bits] : cases) {
    Word wanted;
    wanted.set(bits, ~0ULL);
    EXPECT_EQ(to_hex(encode(ones)), to_hex(wanted));
    EXPECT_EQ(decode<ClusterInstruction>(wanted), ones) << bits.high;
  }
}

TEST(ClusterInstruction, PrintsOnlyWhatItsOpcodeUses) {
  ClusterInstruction sweep = gemm(2, 3, 4, 1);
  sweep.addr = {0x80};
  sweep.n = 9;
  EXPECT_EQ(to_string(sweep), "GEMM gm=2 gn=3 nk=4 anchor=40 abank=1 bbank=1");
  sweep.emit = true;
  EXPECT_EQ(to_string(sweep), "GEMM addr=0x80 gm=2 gn=3 nk=4 anchor=40 abank=1 bbank=1 emit=1");
  EXPECT_EQ(to_string(fill(Side::kB, {0xF0'0000'0020}, 8)), "FILL addr=0xf000000020 n=8 sel=1");
  EXPECT_EQ(to_string(drain_to_node({1, 0}, 2, 4, {0, 1})),
            "DRAIN n=4 dnode=1 dst=(1,0) dbuf=2 dflags=1 dack=(0,1)");
  EXPECT_EQ(to_string(ClusterInstruction{.op = ClusterOp{9}, .n = 1}), "OP_9 n=1");
}

TEST(Sweep, LoopsOverKOutermostAndWrapsInsideItsBank) {
  const Context context({.pumped = false});
  ClusterInstruction instruction = gemm(2, 2, 2, 1);
  instruction.aoff = 254;
  const Sweep sweep(context, instruction);
  std::vector<std::pair<int, int>> entries;
  for (int issue = 0; issue < sweep.issues(); ++issue) {
    EXPECT_EQ(sweep.operand(Side::kA, issue).bank, 1);
    entries.emplace_back(sweep.operand(Side::kA, issue).entry,
                         sweep.operand(Side::kB, issue).entry);
  }
  const std::vector<std::pair<int, int>> wanted{{254, 0}, {254, 2}, {0, 0}, {0, 2},
                                                {255, 1}, {255, 3}, {1, 1}, {1, 3}};
  EXPECT_EQ(entries, wanted);
}

TEST(Sweep, ReadsACountOfZeroAsOneAndTakesTwoBlocksAnIssueIfPumped) {
  EXPECT_EQ(Sweep(Context(), gemm(0, 0, 0)).issues(), 1);
  EXPECT_EQ(Sweep(Context({.pumped = true}), gemm(2, 3, 5)).issues(), 18);
}

}  // namespace
}  // namespace ktsim::test
