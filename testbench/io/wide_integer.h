// Integers as wide as a flit, to and from their digits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/base/word.h"

namespace ktsim {

/// 288 bits.
struct WideInteger {
  Word low;
  std::uint32_t high = 0;
};

/// How many decimal digits the text starts with.
std::size_t leading_digits(std::string_view text);
/// `base` is 10 or 16. Nothing unless all of the text is digits of one number that fits.
std::optional<WideInteger> wide_from_digits(std::string_view digits, int base);
std::string decimal_digits(const WideInteger& value);

}  // namespace ktsim
