// What leaves and enters the tile other than through the array.
#include "isa/cluster/tile.h"

namespace ktsim {

Tile::Tile(const Context& context, NodeId node)
    : context_(context),
      node_(node),
      sub_tiles_(static_cast<std::size_t>(context.machine().tile_capacity)),
      partials_(sub_tiles_.size()) {}

Word Tile::drain(int index, Cycle cycle, std::optional<Address> address) {
  Word word;
  if (const LaneMask clamped = context_.matrix().to_fp16((*this)[index], word); clamped != 0) {
    context_.emit(Saturated{cycle, node_, Saturated::Where::kSubTile, index, clamped, address});
  }
  return word;
}

std::array<Word, 2> Tile::drain_raw(int index) { return context_.matrix().to_raw((*this)[index]); }

void Tile::add_raw(int index, const std::array<Word, 2>& words) {
  context_.matrix().add((*this)[index], context_.matrix().from_raw(words));
}

}  // namespace ktsim
