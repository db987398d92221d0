// Descriptors, and the addresses that walking one gives.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "isa/base/fields.h"
#include "isa/flit/address.h"

namespace ktsim {

struct Dimension {
  int stride = 0;
  int bound = 0;

  /// A bound of zero means one.
  [[nodiscard]] constexpr int steps() const { return std::max(bound, 1); }

  /// As a DESC flit's value holds it.
  static constexpr auto fields() {
    return std::tuple{
        field("stride", &Dimension::stride, 33, 16).as(Notation::kSigned),
        field("bound", &Dimension::bound, 15, 0),
    };
  }
};

/// Its unit is the L1 word for VLD and VST, and the byte for VFILL and VDRAIN.
struct Descriptor {
  Address base;
  std::array<Dimension, 4> dimensions{};  ///< The first is the fastest.

  /// The number of addresses in a walk. Four 16-bit bounds cannot overflow it.
  [[nodiscard]] constexpr std::uint64_t length() const {
    std::uint64_t product = 1;
    for (const Dimension& dimension : dimensions) {
      product *= static_cast<std::uint64_t>(dimension.steps());
    }
    return product;
  }
  /// How far below and above its base a walk comes.
  [[nodiscard]] constexpr std::pair<std::int64_t, std::int64_t> reach() const {
    std::pair<std::int64_t, std::int64_t> both;
    for (const Dimension& dimension : dimensions)
      (dimension.stride < 0 ? both.first : both.second) +=
          std::int64_t{dimension.stride} * (dimension.steps() - 1);
    return both;
  }
};

/// A walk that is exhausted repeats its last address.
class Walk {
 public:
  constexpr Walk() = default;
  constexpr explicit Walk(const Descriptor& descriptor, int offset = 0)
      : dimensions_(descriptor.dimensions), address_(moved(descriptor.base, offset)) {}

  [[nodiscard]] constexpr Address address() const { return address_; }

  /// How many of the next addresses, this one included, lie `stride` apart along the first axis.
  [[nodiscard]] constexpr int run_of(int stride) const {
    return dimensions_[0].stride == stride ? dimensions_[0].steps() - indices_[0] : 1;
  }
  /// Takes steps that stay on the first axis.
  constexpr void skip(int steps) {
    indices_[0] += steps;
    address_ = moved(address_, std::int64_t{dimensions_[0].stride} * steps);
  }

  [[gnu::always_inline]] constexpr void step() {
    indices_[0] + 1 < dimensions_[0].bound ? skip(1) : turn();
  }

  /// The address, and then a step.
  [[gnu::always_inline]] constexpr Address take() {
    const Address taken = address_;
    step();
    return taken;
  }

 private:
  constexpr void turn() {
    Address next = address_;
    for (std::size_t axis = 0; axis < dimensions_.size(); ++axis) {
      const Dimension& dimension = dimensions_[axis];
      if (indices_[axis] + 1 < dimension.steps()) {
        std::fill_n(indices_.begin(), axis, 0);
        ++indices_[axis];
        address_ = moved(next, dimension.stride);
        return;
      }
      next = moved(next, -std::int64_t{dimension.stride} * indices_[axis]);
    }
  }

  static constexpr Address moved(Address from, std::int64_t by) {
    return from + static_cast<std::uint64_t>(by);
  }

  std::array<Dimension, 4> dimensions_{};
  std::array<int, 4> indices_{};
  Address address_;
};

}  // namespace ktsim
