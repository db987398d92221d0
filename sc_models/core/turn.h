// Whose turn it is at an arbiter that goes round.
#pragma once

#include <cstddef>

namespace ktsim {

/// It is all of the timing's state that outlasts a rest. It also tells whether a round has depended
/// on where it stood: only a first grant can, and only if two have asked for it.
struct Turn {
  std::size_t next = 0;
  bool has_moved = false;
  bool has_mattered = false;

  /// Returns the first of `count` that asks, from its turn on, or else `count`.
  template <class Asks>
  std::size_t grant(std::size_t count, Asks asks) {
    for (std::size_t tried = 0, index = next; tried < count; ++tried, ++index) {
      if (index == count) index = 0;
      if (!asks(index)) continue;
      for (std::size_t other = 0; !has_moved && other < count; ++other)
        has_mattered = has_mattered || (other != index && asks(other));
      has_moved = true;
      next = index + 1;
      return index;
    }
    return count;
  }

  template <class Archive>
  void persist(Archive& archive) {
    archive(next);
  }
};

}  // namespace ktsim
