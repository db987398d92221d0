// Checks the axes, and turns a point's number into its settings.
#include "testbench/sweep/grid.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "testbench/input/machine_file.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

/// Sets the key to its default, so that the only thing to be refused is the name.
void check_key(const std::string& name) {
  const std::vector<MachineKey> keys = machine_keys();
  const auto key = std::ranges::find_if(
      keys, [&](const MachineKey& each) { return same_name(each.name, name); });
  Machine scratch;
  set_key(scratch, name, key == keys.end() ? "" : key->default_value);
}

}  // namespace

Axis Axis::parse(std::string_view text) {
  const std::size_t at = text.find('=');
  if (at == std::string_view::npos) throw InputError("the form is KEY=A,B,...");
  Axis axis{std::string(trim(text.substr(0, at))), {}};
  for (const std::string_view value : comma_items(text.substr(at + 1))) {
    if (value.empty()) throw InputError(fmt::format("value {} is empty", axis.values.size() + 1));
    axis.values.emplace_back(value);
  }
  return axis;
}

Grid::Grid(std::vector<Axis> axes) : axes_(std::move(axes)) {
  if (axes_.empty()) throw InputError("no key is varied");
  for (const Axis& axis : axes_) {
    if (!axis.is_constant) check_key(axis.key);
    const auto is_same = [&](const Axis& other) {
      return axis.is_constant || other.is_constant ? axis.key == other.key
                                                   : same_name(axis.key, other.key);
    };
    if (std::ranges::count_if(axes_, is_same) > 1) {
      throw InputError(fmt::format("the key {} is varied twice", excerpt(axis.key)));
    }
    if (axis.values.empty()) throw InputError(excerpt(axis.key) + " has no values");
    size_ *= axis.values.size();
    if (size_ > kMaxPoints) {
      throw InputError(fmt::format("the keys up to {} make {} points, and the limit is {}",
                                   excerpt(axis.key), size_, kMaxPoints));
    }
  }
}

std::vector<std::string> Grid::values(std::size_t point) const {
  std::vector<std::string> chosen;
  chosen.reserve(axes_.size());
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.values.size();
    chosen.push_back(axis.values[point / stride % axis.values.size()]);
  }
  return chosen;
}

std::string Grid::name(std::size_t point, std::size_t first) const {
  const std::vector<std::string> chosen = values(point);
  std::string text;
  for (std::size_t axis = first; axis < axes_.size(); ++axis) {
    text += fmt::format("{}{}={}", axis == first ? "" : " ", axes_[axis].key, chosen[axis]);
  }
  return text;
}

std::vector<std::string> Grid::constants(std::size_t point) const {
  const std::vector<std::string> chosen = values(point);
  std::vector<std::string> all;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].is_constant) all.push_back(axes_[axis].key + "=" + chosen[axis]);
  }
  return all;
}

Machine Grid::machine(std::size_t point, Machine base) const {
  const std::vector<std::string> chosen = values(point);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].is_constant) continue;
    const bool is_map = same_name(axes_[axis].key, "map");
    if (is_map && maps_.contains(chosen[axis])) {
      base.map = maps_.at(chosen[axis]);
      continue;
    }
    set_key(base, axes_[axis].key, chosen[axis]);
    if (is_map) maps_.emplace(chosen[axis], base.map);
  }
  return base;
}

}  // namespace ktsim
