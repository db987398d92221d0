// What leaves and enters the tile other than through the array.
#include "isa/cluster/tile.h"

namespace ktsim {

Tile::Tile(const Context& context, NodeId node)
    : context_(context),
      node_(node),
      sub_tiles_(static_cast<std::size_t>(context.machine().tile_capacity)),
      partials_(sub_tiles_.size()) {}

Word Tile::drain(int index, Cycle cycle, std::optional<Address> address, const Origin& origin) {
  Word word;
  if (const LaneMask clamped = context_.matrix().to_fp16((*this)[index], word); clamped != 0) {
    context_.emit(Saturated{cycle, node_, Saturated::Where::kSubTile, index, clamped, address});
  }
  context_.emit_value(cycle, node_, origin, ValueWritten::Place::kDrained, index, 0, word);
  return word;
}

void Tile::report(int first, int count, Cycle cycle, const Origin& origin) {
  if (!context_.observed<ValueWritten>()) return;
  for (int index = first; index < first + std::min(count, capacity()); ++index) {
    context_.emit_value(cycle, node_, origin, ValueWritten::Place::kSubTile, index, 0,
                        (*this)[index]);
  }
}

std::array<Word, 2> Tile::drain_raw(int index) { return context_.matrix().to_raw((*this)[index]); }

void Tile::add_raw(int index, const std::array<Word, 2>& words) {
  context_.matrix().add((*this)[index], context_.matrix().from_raw(words));
}

}  // namespace ktsim
