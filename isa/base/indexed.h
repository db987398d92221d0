// An array that is indexed by a decoded field.
#pragma once

#include <array>
#include <cstddef>

namespace ktsim {

/// `std::array` with the signed index that instruction fields decode to.
template <class T, int Size>
struct Indexed : std::array<T, static_cast<std::size_t>(Size)> {
  constexpr T& operator[](int index) { return this->begin()[index]; }
  constexpr const T& operator[](int index) const { return this->begin()[index]; }
};

}  // namespace ktsim
