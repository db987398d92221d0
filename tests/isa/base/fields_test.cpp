// Bit ranges, and what holds for every field table.
#include "isa/base/fields.h"

#include <gtest/gtest.h>

#include "isa/agent/registers.h"
#include "isa/cluster/instruction.h"
#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/vector/command.h"
#include "isa/vector/instruction.h"
#include "isa/vector/walk.h"
#include "tests/support/random.h"

namespace ktsim::test {
namespace {

TEST(Word, EveryRangeHoldsItsOwnBitsAndNoOthers) {
  Random random(1);
  for (int low = 0; low < 256; ++low) {
    for (int high = low; high < std::min(low + 64, 256); ++high) {
      const Word before = random.word();
      const std::uint64_t value = random.bits();
      Word wanted = before;
      for (int bit = low; bit <= high; ++bit) {
        std::uint64_t& limb = wanted.limbs[static_cast<std::size_t>(bit / 64)];
        limb = (limb & ~(1ULL << bit % 64)) | (value >> (bit - low) & 1) << bit % 64;
      }
      Word word = before;
      word.set({high, low}, value);
      ASSERT_EQ(word, wanted) << high << ":" << low;
      ASSERT_EQ(word.get({high, low}), value & Bits({high, low}).mask());
    }
  }
}

/// The bits that a record's form uses. Fails the test if two of its fields share one.
template <class Record>
Word used_bits(const Record& record) {
  Forms form = kAllForms;
  if constexpr (requires { record.form(); }) form = record.form();
  Word used;
  const auto mark = [&](const auto& field) {
    for (const Bits bits : {field.bits, field.upper}) {
      if ((field.forms & form) == 0 || bits.width() == 0) continue;
      EXPECT_EQ(used.get(bits), 0U) << field.name;
      used.set(bits, ~0ULL);
    }
  };
  std::apply([&](const auto&... fields) { (mark(fields), ...); }, Record::fields());
  return used;
}

template <class Record>
class FieldTable : public testing::Test {};

using Records =
    testing::Types<Header, ReadRequest, WriteRequest, Signal, Control, BurstDescriptor, NodeStatus,
                   ProgramStatus, ClusterInstruction, VectorCommand, VectorInstruction, Dimension>;
TYPED_TEST_SUITE(FieldTable, Records);

TYPED_TEST(FieldTable, DecodingAndEncodingKeepsEveryUsedBit) {
  Random random(2);
  for (int trial = 0; trial < 2000 && !this->HasFailure(); ++trial) {
    Word word = random.word();
    const auto record = decode<TypeParam>(word);
    const Word used = used_bits(record);
    for (std::size_t limb = 0; limb < word.limbs.size(); ++limb)
      word.limbs[limb] &= used.limbs[limb];
    EXPECT_EQ(to_hex(encode(record)), to_hex(word));
  }
}

}  // namespace
}  // namespace ktsim::test
