// The layout of an entry's words, and the register that collects them.
#include "isa/numerics/entry_words.h"

#include <gtest/gtest.h>

#include "isa/numerics/word_layout.h"
#include "tests/isa/numerics/operands.h"

namespace ktsim::numerics {
namespace {

TEST(EntryWords, TheSidesOrderTheirSlotsDifferently) {
  Entry entry;
  entry.values[Entry::index(1, 18)] = -2;
  entry.scales = {0x11, 0x22, 0x33, 0x44};
  Word scales_only;
  scales_only.set({31, 0}, 0x1122'3344);

  EntryWords a{scales_only, scales_only, scales_only, scales_only};
  EntryWords b = a;
  a[2].set({185, 179}, 0x7E);  // Slot 10.
  b[2].set({192, 186}, 0x7E);  // Slot 9.
  EXPECT_EQ(pack_entry(entry, Side::kA), a);
  EXPECT_EQ(pack_entry(entry, Side::kB), b);
}

TEST(EntryAssembler, RecoversWhatWasPacked) {
  Operands draw;
  EntryAssembler assembler;
  for (int round = 0; round < 200; ++round) {
    const Entry entry = draw.entry();
    const Side side = draw.one_in(2) ? Side::kA : Side::kB;
    const auto words = pack_entry(entry, side);
    for (std::size_t w = 0; w < kEntryWords; ++w) assembler.put(w, words[w], side);
    ASSERT_EQ(assembler.entry(side), entry);
  }
}

TEST(EntryAssembler, MixesWordsOfBothSidesInOneRegister) {
  const auto place = [](std::size_t lane, std::size_t k, Side side) {
    return side == Side::kA ? kBlockLength * lane + k : kEntryLanes * k + lane;
  };
  Operands draw;
  EntryAssembler assembler;
  std::array<std::int16_t, kEntryLanes * kBlockLength> held{};
  std::array<std::uint8_t, kEntryLanes> scales{};
  for (int round = 0; round < 500; ++round) {
    const Entry sent = draw.entry();
    const std::size_t w = draw.bits(2);
    const Side writer = draw.one_in(2) ? Side::kA : Side::kB;
    assembler.put(w, pack_entry(sent, writer)[w], writer);
    if (w == 0) scales = sent.scales;
    for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
      for (std::size_t k = w * kWordElements; k < (w + 1) * kWordElements; ++k) {
        held[place(lane, k, writer)] = sent.values[Entry::index(lane, k)];
      }
    }

    const Side reader = draw.one_in(2) ? Side::kA : Side::kB;
    Entry want{{}, scales};
    for (std::size_t lane = 0; lane < kEntryLanes; ++lane) {
      for (std::size_t k = 0; k < kBlockLength; ++k) {
        want.values[Entry::index(lane, k)] = held[place(lane, k, reader)];
      }
    }
    ASSERT_EQ(assembler.entry(reader), want);
  }
}

}  // namespace
}  // namespace ktsim::numerics
