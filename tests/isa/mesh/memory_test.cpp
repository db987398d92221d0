// Sparse memory.
#include "isa/mesh/memory.h"

#include <gtest/gtest.h>

namespace ktsim {
namespace {

TEST(SparseMemory, IsZeroAroundAWriteThatCrossesAPageOrTheEnd) {
  for (const Address at : {Address{SparseMemory::kPageBytes - 8}, Address{kAddressSpace - 8}}) {
    SparseMemory memory;
    memory.write(at, Word{{1, 2, 3, 4}}.bytes());
    Word word{{9, 9, 9, 9}};
    memory.read({at.value - 8}, word.bytes());
    EXPECT_EQ(word, (Word{{0, 1, 2, 3}}));
    memory.read(at + 8, word.bytes());
    EXPECT_EQ(word, (Word{{2, 3, 4, 0}}));
    memory.read({0x8000'0000}, word.bytes());
    EXPECT_EQ(word, Word{});
  }
}

TEST(SparseMemory, OnlyAPageOfNothingButZerosIsLeftOutAndOnlyIfItIsNew) {
  SparseMemory memory;
  std::array<std::byte, SparseMemory::kPageBytes> page{};
  auto seen = page;
  for (const int last : {0, 7, 0}) {
    page.back() = static_cast<std::byte>(last);
    memory.write({}, page);
    memory.read({}, seen);
    EXPECT_EQ(seen, page);
  }
}

TEST(SparseMemory, SharedBytesReadAsIfWrittenAndAWriteLeavesTheirOwnerAlone) {
  const auto data = std::make_shared<std::vector<std::byte>>(3 * SparseMemory::kPageBytes);
  for (std::size_t at = 0; at < data->size(); ++at) (*data)[at] = static_cast<std::byte>(at % 251);
  const std::vector<std::byte> before(data->begin(), data->end());
  SparseMemory shared;
  SparseMemory copied;
  for (SparseMemory* memory : {&shared, &copied})
    memory->write({SparseMemory::kPageBytes}, Word{{1, 2, 3, 4}}.bytes());
  shared.share({96}, *data, data);
  copied.write({96}, *data);
  for (SparseMemory* memory : {&shared, &copied})
    memory->write({2 * SparseMemory::kPageBytes + 8}, Word{{5, 6, 7, 8}}.bytes());
  std::vector<std::byte> seen(4 * SparseMemory::kPageBytes);
  auto wanted = seen;
  shared.read({}, seen);
  copied.read({}, wanted);
  EXPECT_TRUE(seen == wanted);
  EXPECT_TRUE(*data == before);
}

}  // namespace
}  // namespace ktsim
