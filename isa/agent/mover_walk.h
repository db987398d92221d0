// One of the mover's two walkers: up to six nested loops, and two axes that bound them.
#pragma once

#include <array>
#include <cstdint>

#include "isa/agent/mover_registers.h"

namespace ktsim {

class Archive;

/// The last dimension runs fastest. Offsets wrap at 32 bits and axes at 16, as the adders do.
class MoverWalk {
 public:
  void set(const MoverWalker& walker) { walker_ = walker; }
  void set(const MoverDimension& dimension, const MoverAxisStep& step);
  void set(const MoverAxis& axis) { axes_.at(axis.axis) = axis; }

  [[nodiscard]] Address base() const { return walker_.base; }
  /// True if it has more than `limit` elements.
  [[nodiscard]] bool is_longer_than(std::int64_t limit) const;

  void restart();
  [[nodiscard]] Address address() const;
  [[nodiscard]] bool within_axes() const;
  /// False at the last element, where it then stays.
  bool advance();

  void persist(Archive& archive);

 private:
  static constexpr std::size_t kDimensions = 6;

  struct Dimension {
    int count = 1;
    std::int32_t stride = 0;
    MoverAxisStep step;
    std::int64_t index = 0;
  };

  [[nodiscard]] std::size_t live() const;

  MoverWalker walker_;
  std::array<Dimension, kDimensions> dimensions_;
  std::array<MoverAxis, 2> axes_;
};

}  // namespace ktsim
