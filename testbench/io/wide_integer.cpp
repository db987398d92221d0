// Reads decimal flits, of which a model has millions, eight digits at a time. Boost does the rest.
#include "testbench/io/wide_integer.h"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstring>

namespace ktsim {
namespace {

constexpr std::size_t kGroup = 8;
constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;

/// The first character is in the lowest byte.
std::uint64_t group_at(const char* text) {
  std::uint64_t group = 0;
  std::memcpy(&group, text, kGroup);
  return group;
}

std::uint64_t value_of(std::uint64_t digits) {
  std::uint64_t sums = digits & 0x0F * kEachByte;
  sums = (sums * 10 + (sums >> 8)) & 0x00FF'00FF'00FF'00FF;
  sums = (sums * 100 + (sums >> 16)) & 0x0000'FFFF'0000'FFFF;
  return (sums * 10'000 + (sums >> 32)) & 0xFFFF'FFFF;
}

/// Zero if all are digits: the high half of one is 3, and stays so when 6 is added.
std::uint64_t non_digits(std::uint64_t group) {
  return ((group ^ 0x30 * kEachByte) | ((group + 6 * kEachByte) ^ 0x30 * kEachByte)) &
         0xF0 * kEachByte;
}

/// Five limbs hold 96 digits. False if there is anything else among them.
bool read_decimal(std::string_view decimal, std::array<std::uint64_t, 8>& limbs) {
  constexpr std::uint64_t kGroupWeight = 100'000'000;
  constexpr std::size_t kPairs = 6;
  std::array<char, 2 * kPairs * kGroup> padded;
  padded.fill('0');
  std::ranges::copy(decimal, padded.end() - decimal.size());
  std::uint64_t strays = 0;
#pragma GCC unroll 6
  for (std::size_t pair = 0; pair < kPairs; ++pair) {
    const std::uint64_t high = group_at(&padded[2 * pair * kGroup]);
    const std::uint64_t low = group_at(&padded[(2 * pair + 1) * kGroup]);
    strays |= non_digits(high) | non_digits(low);
    std::uint64_t carry = value_of(high) * kGroupWeight + value_of(low);
#pragma GCC unroll 5
    for (std::size_t limb = 0; limb < pair; ++limb) {
      __extension__ using Wide = unsigned __int128;
      const Wide product = Wide{limbs[limb]} * Wide{kGroupWeight * kGroupWeight} + carry;
      limbs[limb] = static_cast<std::uint64_t>(product);
      carry = static_cast<std::uint64_t>(product >> 64);
    }
    limbs[pair] = carry;
  }
  return strays == 0;
}

}  // namespace

std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count + kGroup <= text.size() && non_digits(group_at(&text[count])) == 0) count += kGroup;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

std::optional<WideInteger> wide_from_digits(std::string_view digits, int base) {
  constexpr std::size_t kMostDigits = 96;  // More than 288 bits have.
  if (digits.empty()) return std::nullopt;
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  if (digits.size() > kMostDigits) return std::nullopt;
  std::array<std::uint64_t, 8> limbs{};
  if (base == 10) {
    if (!read_decimal(digits, limbs)) return std::nullopt;
  } else {
    try {
      export_bits(boost::multiprecision::uint512_t("0x" + std::string(digits)), limbs.begin(), 64,
                  false);
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }
  if (limbs[4] >> 32 != 0 || limbs[5] != 0) return std::nullopt;
  return WideInteger{{{limbs[0], limbs[1], limbs[2], limbs[3]}},
                     static_cast<std::uint32_t>(limbs[4])};
}

std::string decimal_digits(const WideInteger& value) {
  boost::multiprecision::uint512_t low;
  import_bits(low, value.low.limbs.begin(), value.low.limbs.end(), 64, false);
  return (boost::multiprecision::uint512_t(value.high) << 256 | low).str();
}

}  // namespace ktsim
