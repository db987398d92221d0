// Hands the digits to Boost.
#include "testbench/io/wide_integer.h"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>

namespace ktsim {

std::optional<WideInteger> wide_from_digits(std::string_view digits, int base) {
  constexpr std::size_t kMostDigits = 100;  // More than 288 bits have, and less than 512.
  if (digits.empty()) return std::nullopt;
  // Boost takes a leading zero for octal.
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  if (digits.size() > kMostDigits || digits.front() == '-') return std::nullopt;
  try {
    const boost::multiprecision::uint512_t value((base == 16 ? "0x" : "") + std::string(digits));
    std::array<std::uint64_t, 8> limbs{};
    export_bits(value, limbs.begin(), 64, false);
    if ((value >> 288) != 0) return std::nullopt;
    return WideInteger{{{limbs[0], limbs[1], limbs[2], limbs[3]}},
                       static_cast<std::uint32_t>(limbs[4])};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string decimal_digits(const WideInteger& value) {
  boost::multiprecision::uint512_t low;
  import_bits(low, value.low.limbs.begin(), value.low.limbs.end(), 64, false);
  return (boost::multiprecision::uint512_t(value.high) << 256 | low).str();
}

}  // namespace ktsim
