// A cluster's resident output tile.
#pragma once

#include <array>
#include <optional>

#include "isa/base/zeroed_array.h"
#include "isa/machine/context.h"

namespace ktsim {

/// It is flat: it has no shape and no valid bits, and an index past its capacity wraps.
class Tile {
 public:
  Tile(const Context& context, NodeId node);

  [[nodiscard]] int capacity() const { return static_cast<int>(sub_tiles_.size()); }
  [[nodiscard]] std::span<SubTile> all() { return sub_tiles_.span(); }
  SubTile& operator[](int index) { return sub_tiles_[wrap(index)]; }
  /// Where the `reference` profile sums a chained GEMM before it adds the sum to the tile.
  SubTile& partial(int index) { return partials_[wrap(index)]; }

  /// A sub-tile as a word of fp16. Saturation is reported, with `address` as its destination.
  Word drain(int index, Cycle cycle, std::optional<Address> address, const Origin& origin = {});
  /// Shows an observer what an instruction has left in `count` sub-tiles.
  void report(int first, int count, Cycle cycle, const Origin& origin);
  std::array<Word, 2> drain_raw(int index);
  /// Adds what another cluster's `drain_raw` gave.
  void add_raw(int index, const std::array<Word, 2>& words);

 private:
  [[nodiscard]] std::size_t wrap(int index) const {
    return static_cast<std::size_t>(index) & (sub_tiles_.size() - 1);
  }

  const Context& context_;
  NodeId node_;
  ZeroedArray<SubTile> sub_tiles_;
  ZeroedArray<SubTile> partials_;
};

}  // namespace ktsim
