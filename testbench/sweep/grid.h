// The points of a sweep: the cross product of some keys' values.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/machine/machine.h"

namespace ktsim {

inline constexpr std::size_t kMaxPoints = 100'000;

/// A key of the machine or a constant of the assembly, and its values, as the user wrote them.
struct Axis {
  std::string key;
  std::vector<std::string> values;
  bool is_constant = false;

  /// Reads `KEY=A,B,...`. Throws `InputError`.
  static Axis parse(std::string_view text);
};

/// Points are numbered from 0, with the last axis changing fastest.
class Grid {
 public:
  /// Throws `InputError` for a key that is unknown or repeated, and for more than `kMaxPoints`.
  explicit Grid(std::vector<Axis> axes);

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// One for each axis.
  [[nodiscard]] std::vector<std::string> values(std::size_t point) const;
  /// As in `l1_banks=1 pumped=true`, from the axis `first` on.
  [[nodiscard]] std::string name(std::size_t point, std::size_t first = 0) const;
  /// As in `GM=8`.
  [[nodiscard]] std::vector<std::string> constants(std::size_t point) const;
  /// Throws `InputError` if a key refuses its value.
  [[nodiscard]] Machine machine(std::size_t point, Machine base) const;

 private:
  std::vector<Axis> axes_;
  std::size_t size_ = 1;
  /// By value. A file is read once, since it may change during a sweep.
  mutable std::map<std::string, MeshMap> maps_;
};

}  // namespace ktsim
