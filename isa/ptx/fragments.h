// Where the elements of an MMA's matrices lie in a warp's registers.
#pragma once

namespace ktsim::ptx {

struct Place {
  int row = 0;
  int column = 0;
};

// A lane's elements count from the low bits of its first register, which holds `packed` of them.

/// In A, which has 16 rows.
constexpr Place place_in_a(int lane, int element, int packed) {
  const int index = element / packed;
  return {lane / 4 + 8 * (index % 2), (lane % 4 + 4 * (index / 2)) * packed + element % packed};
}

/// In B, which has 8 columns.
constexpr Place place_in_b(int lane, int element, int packed) {
  return {(lane % 4 + 4 * (element / packed)) * packed + element % packed, lane / 4};
}

/// In C or D, which are 16 by 8. The first two are also those of an 8 by 8 matrix.
constexpr Place place_in_c(int lane, int element) {
  return {lane / 4 + 8 * (element / 2), 2 * (lane % 4) + element % 2};
}

}  // namespace ktsim::ptx
