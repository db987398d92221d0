// Holds every tuned kernel to its plain form, bit for bit, on each target that this processor has.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "isa/machine/errata.h"
#include "isa/numerics/fp16.h"
#include "isa/numerics/plain.h"
#include "isa/numerics/tuned.h"
#include "tests/isa/numerics/operands.h"
#include "tests/isa/numerics/simd_targets.h"

namespace ktsim::numerics {
namespace {

template <class Interface>
struct Forms {
  std::unique_ptr<Interface> plain;
  std::unique_ptr<Interface> tuned;
};

class TunedForm : public testing::TestWithParam<std::int64_t> {
 protected:
  static Forms<MatrixArithmetic> matrices(const Errata& errata = {}) {
    return {std::make_unique<PlainMatrix>(errata),
            on_target(GetParam(), [&] { return make_tuned_matrix(errata); })};
  }
  static Forms<LaneArithmetic> lanes(const Errata& errata = {}) {
    return {std::make_unique<PlainLanes>(errata),
            on_target(GetParam(), [&] { return make_tuned_lanes(errata); })};
  }

  Operands draw;
};

/// The elements `first`, `first + 1` and so on, each shifted left.
Chunk counting_chunk(std::uint32_t first, int shift) {
  Chunk chunk;
  for (std::uint32_t i = 0; i < kLanes; ++i) chunk.lanes[i].bits = (first + i) << shift;
  return chunk;
}

testing::AssertionResult agree(const Forms<LaneArithmetic>& forms, LaneOp op, const Chunk& a,
                               const Chunk& b, const Chunk& c) {
  Chunk want;
  Chunk got;
  forms.plain->evaluate(op, {&a}, {&b}, {&c}, {&want, 1});
  forms.tuned->evaluate(op, {&a}, {&b}, {&c}, {&got, 1});
  for (std::size_t i = 0; i < kLanes; ++i) {
    if (got.lanes[i] == want.lanes[i]) continue;
    return testing::AssertionFailure()
           << (testing::Message() << std::hex << "operation " << static_cast<int>(op) << " of "
                                  << a.lanes[i].bits << ", " << b.lanes[i].bits << ", "
                                  << c.lanes[i].bits << " gives " << got.lanes[i].bits << ", not "
                                  << want.lanes[i].bits);
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult quantise_alike(const Forms<MatrixArithmetic>& forms,
                                        const std::vector<std::uint16_t>& fp16) {
  // The spare byte makes the source unaligned.
  std::vector<std::byte> bytes(1 + fp16.size() * sizeof(Fp16));
  std::ranges::copy(std::as_bytes(std::span(fp16)), bytes.begin() + 1);
  std::vector<Entry> want(bytes.size() / kFp16EntryBytes);
  std::vector<Entry> got(want.size());
  forms.plain->quantise(std::span(bytes).subspan(1), want);
  forms.tuned->quantise(std::span(bytes).subspan(1), got);
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (got[i] != want[i]) return testing::AssertionFailure() << "entry " << i << " differs";
  }
  return testing::AssertionSuccess();
}

TEST_P(TunedForm, QuantisesUnderEveryPeak) {
  std::vector<std::uint16_t> fp16;
  for (int peak = 0; peak < 0x10000; ++peak) {
    const int size = peak & 0x7FFF;
    const auto place = static_cast<std::size_t>(draw.between(0, kBlockLength - 1));
    for (std::size_t k = 0; k < kBlockLength; ++k) {
      const int other = draw.between(std::max(size - 0x2000, 0), size);
      fp16.push_back(static_cast<std::uint16_t>(k == place ? peak : other | draw.bits(1) << 15));
    }
  }
  EXPECT_TRUE(quantise_alike(matrices(), fp16));
}

TEST_P(TunedForm, QuantisesEveryElementUnderEveryScale) {
  const auto forms = matrices();
  for (int peak = 0x7FFF; peak > 0; --peak) {
    // The largest peak of each scale admits every element that the scale can meet.
    const auto scale_at = [](int size) { return choose_scale({static_cast<std::uint16_t>(size)}); };
    if (peak != 0x7FFF && scale_at(peak) == scale_at(peak + 1)) continue;
    std::vector<std::uint16_t> fp16;
    for (int size = 0; size <= peak; ++size) {
      if (fp16.size() % kBlockLength == 0) fp16.push_back(static_cast<std::uint16_t>(peak));
      fp16.push_back(static_cast<std::uint16_t>(size | draw.bits(1) << 15));
    }
    fp16.resize(fp16.size() + kEntryLanes * kBlockLength);
    ASSERT_TRUE(quantise_alike(forms, fp16)) << "under peak " << peak;
  }
}

TEST_P(TunedForm, SweepsAtEveryAnchor) {
  for (const Errata& errata : {Errata{}, Errata::none()}) {
    const auto forms = matrices(errata);
    for (int round = 0; round < 3000; ++round) {
      const int anchor = round < 256 ? round : draw.between(15, 58);
      const int low = draw.one_in(2) ? 0 : draw.between(0, 230);
      const int high = low == 0 ? 255 : low + 25;
      std::vector<Entry> entries(16);
      for (Entry& entry : entries) entry = draw.entry(low, high);
      std::vector<SubTile> want(6);
      for (SubTile& tile : want) tile = draw.sub_tile(78 + (low + high) / 8 - anchor, 20);
      std::vector<SubTile> got = want;

      for (std::size_t step = 0; step < 4; ++step) {
        BlockRow row{&entries[step], &entries[step + 1], draw.bits(1) + 1U, want.data()};
        row.count = static_cast<std::size_t>(draw.between(0, 6));
        row.anchor = anchor;
        row.overwrite = draw.one_in(6);
        const PairedBlock next{&entries[15 - step], &entries[step], draw.one_in(10)};
        const bool paired = draw.one_in(2);
        paired ? forms.plain->accumulate_pair(row, next) : forms.plain->accumulate(row);
        row.out = got.data();
        paired ? forms.tuned->accumulate_pair(row, next) : forms.tuned->accumulate(row);
        for (std::size_t h = 0; h < want.size(); ++h) {
          ASSERT_EQ(bits_of(got[h]), bits_of(want[h])) << "round " << round << ", step " << step;
        }
      }
    }
  }
}

TEST_P(TunedForm, SweepsManyRowsOfAnyLength) {
  const auto forms = matrices();
  std::vector<Entry> entries(200);
  for (Entry& entry : entries) entry = draw.entry(120, 160);
  // The largest sums of products, of either sign.
  entries[0].values.fill(-64);
  entries[2].values.fill(63);
  entries[4].values.fill(-64);
  for (const std::size_t count : {1, 31, 32, 33, 70}) {
    for (const auto& next : {std::optional<PairedBlock>(), {{&entries[1], &entries[3]}}}) {
      constexpr std::size_t kRows = 3;
      std::vector<SubTile> want(kRows * count);
      for (SubTile& tile : want) tile = draw.sub_tile(70, 20);
      std::vector<SubTile> got = want;
      BlockRow row{entries.data(), &entries[2], 2, want.data(), count, kUnitAnchor};
      forms.plain->accumulate_rows(row, next, kRows);
      row.out = got.data();
      forms.tuned->accumulate_rows(row, next, kRows);
      for (std::size_t h = 0; h < want.size(); ++h)
        ASSERT_EQ(bits_of(got[h]), bits_of(want[h])) << count;
    }
  }
}

TEST_P(TunedForm, RoundsTheLongestProductsOnce) {
  // Above 2^24 a product does not fit a float, and rounding it to one first would make false ties.
  const auto forms = matrices();
  Entry a;
  a.values.fill(63);
  a.values[Entry::index(0, 0)] = a.values[Entry::index(1, 0)] = 1;
  a.scales = {0xA7, 0xA5, 0xA7, 0xA5};
  std::vector<Entry> b(2000);
  for (Entry& entry : b) {
    for (auto& value : entry.values) value = static_cast<std::int16_t>(draw.between(45, 63));
    entry.scales = {0xA7, 0xA5, 0xA7, 0xA7};
  }
  for (const bool paired : {false, true}) {
    std::vector<SubTile> want(b.size() - 1);
    std::vector<SubTile> got(want.size());
    BlockRow row{&a, b.data(), 1, want.data(), want.size(), kUnitAnchor, true};
    paired ? forms.plain->accumulate_pair(row, {&a, &b[1]}) : forms.plain->accumulate(row);
    row.out = got.data();
    paired ? forms.tuned->accumulate_pair(row, {&a, &b[1]}) : forms.tuned->accumulate(row);
    for (std::size_t h = 0; h < want.size(); ++h) ASSERT_EQ(bits_of(got[h]), bits_of(want[h]));
  }
}

TEST_P(TunedForm, AddsAccumulators) {
  const auto forms = matrices();
  for (int round = 0; round < 60'000; ++round) {
    const int spread = round % 3 == 0 ? 1 : 14;
    const SubTile addend = draw.sub_tile(round % 128, spread);
    SubTile want = draw.sub_tile(round % 128, spread);
    SubTile got = want;
    forms.plain->add(want, addend);
    forms.tuned->add(got, addend);
    ASSERT_EQ(bits_of(got), bits_of(want)) << "round " << round;
  }
}

TEST_P(TunedForm, DrainsEveryAccumulator) {
  const auto forms = matrices();
  for (std::uint32_t first = 0; first < 1U << Accumulator::kBits; first += kLanes) {
    SubTile tile;
    for (std::uint32_t i = 0; i < kLanes; ++i) tile.values[i] = to_float({first + i});
    Word want;
    Word got;
    ASSERT_EQ(forms.tuned->to_fp16(tile, got), forms.plain->to_fp16(tile, want)) << first;
    ASSERT_EQ(got.limbs, want.limbs) << first;
  }
}

TEST_P(TunedForm, EvaluatesEveryOperation) {
  for (const Errata& errata : {Errata{}, Errata::none()}) {
    const auto forms = lanes(errata);
    for (int round = 0; round < 8000; ++round) {
      // The addend lies near the product, so that every alignment occurs.
      const int spread = round % 4 == 0 ? 1 : 14;
      const int a_centre = draw.between(0, 255);
      const int b_centre = std::array{127, a_centre, draw.between(0, 255)}[round % 3];
      const Chunk a = draw.chunk(a_centre, spread);
      const Chunk b = draw.chunk(b_centre, spread);
      const Chunk c = draw.chunk(a_centre + b_centre - 127, spread);
      for (int op = 0; op <= static_cast<int>(LaneOp::kFoldMin); ++op) {
        ASSERT_TRUE(agree(forms, static_cast<LaneOp>(op), a, b, c));
      }
      for (const LaneOp op : {LaneOp::kCmpLt, LaneOp::kCmpGt, LaneOp::kCmpEq}) {
        ASSERT_EQ(forms.tuned->compare(op, a, b), forms.plain->compare(op, a, b));
      }
    }
  }
}

TEST_P(TunedForm, CombinesSpecialValues) {
  Chunk specials;
  constexpr std::array<std::uint32_t, 8> kSizes{0,        1,        0x8000,   0x3F8000,
                                                0x7F7FFF, 0x7F8000, 0x7F8001, 0x7FFFFF};
  for (std::size_t i = 0; i < kLanes; ++i) {
    specials.lanes[i] = widen(with_sign(i % 2 == 1, {kSizes[i / 2]}));
  }
  const auto forms = lanes();
  Chunk b;
  Chunk c;
  for (std::size_t pair = 0; pair < kLanes * kLanes; ++pair) {
    b.lanes.fill(specials.lanes[pair / kLanes]);
    c.lanes.fill(specials.lanes[pair % kLanes]);
    for (int op = 0; op <= static_cast<int>(LaneOp::kFoldMin); ++op) {
      ASSERT_TRUE(agree(forms, static_cast<LaneOp>(op), specials, b, c));
    }
  }
}

TEST_P(TunedForm, EvaluatesTranscendentalsAtEveryFraction) {
  for (const Errata& errata : {Errata{}, Errata::none()}) {
    const auto forms = lanes(errata);
    for (const std::uint32_t field : {0, 1, 108, 109, 120, 126, 127, 128, 133, 134, 253, 254}) {
      for (std::uint32_t low = 0; low < 0x10000; low += kLanes) {
        const Chunk x = counting_chunk((low & 0x8000) << 8 | field << 15 | (low & 0x7FFF), 8);
        for (const LaneOp op : {LaneOp::kExp2, LaneOp::kLog2, LaneOp::kInv, LaneOp::kRsqrt}) {
          ASSERT_TRUE(agree(forms, op, x, x, x));
        }
      }
    }
  }
}

TEST_P(TunedForm, StepsThroughOperandsAndMayOverwriteOne) {
  const auto forms = lanes();
  const Chunk factor = draw.chunk(127, 4);
  std::vector<Chunk> got(8);
  for (Chunk& chunk : got) chunk = draw.chunk(127, 4);
  std::vector<Chunk> want(got.size());
  forms.plain->evaluate(LaneOp::kFma, {got.data()}, {&factor, 0}, {got.data()}, want);
  forms.tuned->evaluate(LaneOp::kFma, {got.data()}, {&factor, 0}, {got.data()}, got);
  EXPECT_EQ(got, want);
}

TEST_P(TunedForm, WidensEveryFp16) {
  const auto forms = lanes();
  for (std::uint32_t first = 0; first < 0x10000; first += kLanes) {
    Fp16Slots slots{};
    for (std::uint32_t i = 0; i < kLanes; ++i) slots[i] = static_cast<std::uint16_t>(first + i);
    Chunk want;
    Chunk got;
    forms.plain->from_fp16(std::bit_cast<Word>(slots), want);
    forms.tuned->from_fp16(std::bit_cast<Word>(slots), got);
    ASSERT_EQ(bits_of(got), bits_of(want));
  }
}

TEST_P(TunedForm, StoresEveryLane) {
  const auto forms = lanes();
  for (std::uint32_t first = 0; first < 1U << 24; first += kLanes) {
    const Chunk chunk = counting_chunk(first, 8);
    Word want;
    Word got;
    ASSERT_EQ(forms.tuned->to_fp16(chunk, got), forms.plain->to_fp16(chunk, want)) << first;
    ASSERT_EQ(got.limbs, want.limbs) << first;
    ASSERT_EQ(forms.tuned->to_fp32(chunk), forms.plain->to_fp32(chunk)) << first;
  }
}

TEST_P(TunedForm, ConvertsFp32) {
  const auto forms = lanes();
  for (int round = 0; round < 40'000; ++round) {
    Chunk fp32 = draw.chunk(round % 256, 1);
    for (Lane& lane : fp32.lanes) lane.bits |= draw.fraction(8);
    const auto words = std::bit_cast<std::array<Word, 2>>(fp32);
    Chunk want;
    Chunk got;
    forms.plain->from_fp32(words, want);
    forms.tuned->from_fp32(words, got);
    ASSERT_EQ(bits_of(got), bits_of(want));

    // The `reference` profile sends unrounded lanes through this converter.
    Word want_fp16;
    Word got_fp16;
    ASSERT_EQ(forms.tuned->to_fp16(fp32, got_fp16), forms.plain->to_fp16(fp32, want_fp16));
    ASSERT_EQ(got_fp16.limbs, want_fp16.limbs);
  }
}

TEST_P(TunedForm, PacksAndUnpacksEntries) {
  const EntryCodec plain = plain_codec();
  const EntryCodec tuned = on_target(GetParam(), tuned_codec);
  for (int round = 0; round < 1000; ++round) {
    const Side side = round % 2 == 0 ? Side::kA : Side::kB;
    EntryWords words;
    for (Word& word : words) {
      for (std::uint64_t& limb : word.limbs)
        limb = std::uint64_t{draw.bits(32)} << 32 | draw.bits(32);
    }
    const Entry entry = plain.unpack(words, side);
    ASSERT_EQ(tuned.unpack(words, side), entry);
    ASSERT_EQ(tuned.pack(entry, side), plain.pack(entry, side));
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, TunedForm, testing::ValuesIn(simd_targets()),
                         [](const auto& test) { return std::string(hwy::TargetName(test.param)); });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(TunedForm);

}  // namespace
}  // namespace ktsim::numerics
