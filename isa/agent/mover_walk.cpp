// Steps a walker's loops, and sums their strides.
#include "isa/agent/mover_walk.h"

#include <algorithm>

namespace ktsim {

void MoverWalk::set(const MoverDimension& dimension, const MoverAxisStep& step) {
  if (dimension.dimension < kDimensions)
    dimensions_[dimension.dimension] = {std::max(dimension.count, 1), dimension.stride, step};
}

std::size_t MoverWalk::live() const { return std::min(walker_.dimensions, kDimensions); }

bool MoverWalk::is_longer_than(std::int64_t limit) const {
  for (std::size_t index = 0; index < live(); ++index) limit /= dimensions_[index].count;
  return limit < 1;
}

void MoverWalk::restart() {
  for (Dimension& dimension : dimensions_) dimension.index = 0;
}

Address MoverWalk::address() const {
  std::int64_t offset = 0;
  for (const Dimension& dimension : dimensions_) offset += dimension.index * dimension.stride;
  return walker_.base + static_cast<std::uint64_t>(static_cast<std::int32_t>(offset));
}

bool MoverWalk::within_axes() const {
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (axes_[axis].extent == 0) continue;
    std::int64_t sum = axes_[axis].base;
    for (const Dimension& dimension : dimensions_) {
      if (dimension.step.axis == axis + 1) sum += dimension.index * dimension.step.step;
    }
    const auto place = static_cast<std::int16_t>(sum);
    if (place < 0 || place >= axes_[axis].extent) return false;
  }
  return true;
}

bool MoverWalk::advance() {
  for (std::size_t moving = live(); moving-- > 0;) {
    if (dimensions_[moving].index + 1 == dimensions_[moving].count) continue;
    ++dimensions_[moving].index;
    for (std::size_t inner = moving + 1; inner < kDimensions; ++inner) dimensions_[inner].index = 0;
    return true;
  }
  return false;
}

}  // namespace ktsim
