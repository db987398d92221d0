// Compares two outputs, and says where they first differ instead of printing them whole.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <span>

namespace ktsim::test {

inline testing::AssertionResult same_bytes(std::span<const std::byte> actual,
                                           std::span<const std::byte> wanted) {
  if (actual.size() != wanted.size()) {
    return testing::AssertionFailure() << actual.size() << " bytes, not " << wanted.size();
  }
  const auto [one, other] = std::ranges::mismatch(actual, wanted);
  if (one == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "byte " << one - actual.begin() << " of " << actual.size() << " is "
         << std::to_integer<int>(*one) << ", not " << std::to_integer<int>(*other);
}

}  // namespace ktsim::test
