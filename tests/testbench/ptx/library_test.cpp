// Hooks in C++, and the words for a warp's access to shared memory.
#include <gmock/gmock.h>

#include <cstring>

#include "isa/ptx/banks.h"
#include "isa/ptx/block.h"
#include "testbench/ptx/capture.h"
#include "testbench/ptx/report.h"

namespace ktsim::ptx {
namespace {

TEST(PtxHooks, SeeAStatementsRegistersBeforeAndAfterItAndMayChangeThem) {
  const Kernel kernel = load_kernel_file(KTSIM_SOURCE_DIR "/examples/ptx/transpose.ptx");
  Launch launch = load_launch(KTSIM_SOURCE_DIR "/examples/ptx/transpose");
  std::vector<std::uint64_t> rows;
  const auto note_row = [&](Warp& warp, const Statement& statement) {
    EXPECT_EQ(statement.text, "add.u32 %r6, %r6, 8");
    if (warp.block().id().x == 1 && warp.index() == 2) rows.push_back(warp.read("%r6")[0]);
  };
  const auto negate = [](Warp& warp, const Statement& /*statement*/) {
    Lanes values = warp.read("%f1");
    for (std::uint64_t& value : values) value ^= 1U << 31;
    warp.write("%f1", values);
  };
  const Result result =
      run(kernel, launch, {.hooks = {{31, 31, note_row, note_row}, {44, 44, negate}}});
  EXPECT_TRUE(result.findings.empty());
  EXPECT_THAT(rows, testing::ElementsAre(2, 10, 10, 18, 18, 26, 26, 34));
  float second = 0;
  std::memcpy(&second, &launch.allocations[1].bytes[4], sizeof second);
  EXPECT_EQ(second, -32);
}

std::string pattern(const std::string& statement, int bytes, int (*address)(int),
                    LaneSet lanes = kWholeWarp) {
  BankUse use{.statement = statement, .bytes = bytes, .lanes = lanes};
  for_each_lane(lanes, [&](int lane) { use.addresses[lane] = address(lane); });
  use.worst_conflicts = bank_conflicts(use.addresses, lanes, bytes);
  return access_pattern(use);
}

TEST(PtxPattern, IsAFormulaOfTheLaneOrElseTheLanesThatMeet) {
  EXPECT_EQ(pattern("ld", 1, [](int) { return 7; }), "lane i reads 1 byte at 0x7: no conflict");
  EXPECT_EQ(pattern("@!%p1 st", 4, [](int i) { return 260 - 8 * i; }),
            "lane i writes 4 bytes at 0x104 - 8·i: 2 lanes in bank 1");
  EXPECT_EQ(pattern("ld", 4, [](int i) { return 4 * (i % 4) + 128 * (i / 4); }),
            "lane i reads 4 bytes at 0x0 + 4·(i % 4) + 128·(i / 4): 8 lanes in bank 0");
  EXPECT_EQ(pattern(
                "ldmatrix", 16, [](int i) { return 64 * i; }, 0xFFFF),
            "lane i of 0x0000ffff reads 16 bytes at 0x0 + 64·i: 4 lanes in bank 0");
  EXPECT_EQ(pattern("st", 4, [](int i) { return i == 5 ? 140 : 4 * i; }),
            "lanes 3, 5 write 4 bytes at 0xc, 0x8c: 2 lanes in bank 3");
  EXPECT_EQ(pattern("ld", 4, [](int i) { return 4 * (i ^ 5); }), "no stride, and no conflict");
}

}  // namespace
}  // namespace ktsim::ptx
