// Wide integers, to digits and back.
#include "testbench/io/wide_integer.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "isa/flit/flit.h"
#include "testbench/io/random.h"

namespace ktsim {
namespace {

TEST(WideInteger, ComesBackFromItsDigitsInBothBases) {
  gen::Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    WideInteger value{random.word(),
                      trial % 2 == 0 ? 0 : static_cast<std::uint32_t>(random.bits())};
    std::fill(value.low.limbs.begin() + trial % 5, value.low.limbs.end(), 0);
    const std::string hex = fmt::format("{:08x}{}", value.high, to_hex(value.low));
    for (const auto& read :
         {wide_from_digits("0" + decimal_digits(value), 10), wide_from_digits(hex, 16)}) {
      ASSERT_TRUE(read && read->low == value.low && read->high == value.high) << hex;
    }
  }
  EXPECT_EQ(decimal_digits({{{0, 1}}}), "18446744073709551616");
}

TEST(WideInteger, DigitsEndAtAnyOtherByte) {
  for (std::size_t count = 0; count < 20; ++count) {
    for (int byte = 0; byte < 256; ++byte) {
      const std::string text = std::string(count, '9') + static_cast<char>(byte) + "00000000";
      EXPECT_EQ(leading_digits(text), byte >= '0' && byte <= '9' ? text.size() : count);
    }
  }
}

TEST(WideInteger, IsNothingForOtherTextOrTooManyBits) {
  for (const char* text : {"", "-1", "0-1", "1.5", "1e5", "0x1f", "1f", " 1"})
    EXPECT_FALSE(wide_from_digits(text, 10)) << text;
  EXPECT_FALSE(wide_from_digits("g", 16));
  EXPECT_TRUE(wide_from_digits(std::string(72, 'f'), 16));
  for (const std::size_t zeros : {72, 99, 128, 500})
    EXPECT_FALSE(wide_from_digits("1" + std::string(zeros, '0'), 16)) << zeros;
  for (std::size_t nines = 80; nines < 110; ++nines)
    EXPECT_EQ(wide_from_digits(std::string(nines, '9'), 10).has_value(), nines <= 86) << nines;
}

}  // namespace
}  // namespace ktsim
