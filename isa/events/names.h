// What the author of a program calls its parts. No behaviour depends on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "isa/base/error.h"
#include "isa/flit/address.h"

namespace ktsim {

inline constexpr std::size_t kMostNestedRegions = 24;

inline void check_region_depth(std::size_t depth) {
  if (depth > kMostNestedRegions)
    throw InputError("regions nest at most " + std::to_string(kMostNestedRegions) + " deep");
}

struct TensorName {
  std::string name;
  Address address;
  std::uint64_t bytes = 0;

  [[nodiscard]] bool holds(Address at) const { return at.value - address.value < bytes; }
  friend bool operator==(const TensorName&, const TensorName&) = default;
};

/// Those of one operation of the host's.
struct Names {
  std::vector<std::string> region{};  ///< The outermost first.
  std::string kernel{};               ///< An artifact's own name goes before this.
  std::string caller{};               ///< As in `model.py:12`.
  /// These hold from this operation on, until others are given to the same bytes.
  std::vector<TensorName> tensors{};

  friend bool operator==(const Names&, const Names&) = default;
};

/// Null stands for none.
using SharedNames = std::shared_ptr<const Names>;

inline SharedNames share(Names names) {
  return names == Names{} ? nullptr : std::make_shared<const Names>(std::move(names));
}

inline const Names& or_none(const SharedNames& names) {
  static const Names kNone;
  return names ? *names : kNone;
}

}  // namespace ktsim
