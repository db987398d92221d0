// Holds each access against the other side's last one of the same place.
#include "testbench/hazards/mesh/far_bursts.h"

#include <algorithm>
#include <limits>

namespace ktsim {

void FarBursts::on(const BankAccessed& event) {
  const BankAccess& access = event.access;
  const bool has_words = event.bank.side == BankSide::kVector;
  record(
      has_words ? Hazard::kPeerWriteOverLiveL1 : Hazard::kFillOverLiveSweep,
      {Race::Place::Kind::kBank, event.bank},
      has_words ? std::numeric_limits<int>::max() : program_.machine().l1_bank_entries,
      {access.origin, access.from, access.until, access.first_entry, access.entries, event.write});
}

void FarBursts::on(const TileAccessed& event) {
  record(Hazard::kPeerAddRace, {Race::Place::Kind::kTile, {event.node}},
         program_.machine().tile_capacity,
         {event.origin, event.cycle, event.cycle, event.first, event.count,
          event.use != TileUse::kDrain});
}

void FarBursts::record(Hazard hazard, const Race::Place& place, int size, Access access) {
  const bool is_far = access.origin.is_outsider();
  if (is_far) access.origin = host_.stamped(access.origin);
  if (!is_far && is_from_outside(access.origin)) return;
  std::vector<Cell>& cells = places_[{place.kind, place.bank}];
  for (int step = 0; step < std::min(access.count, size); ++step) {
    const int index = (access.first + step) % size;
    if (index >= std::ssize(cells)) cells.resize(static_cast<std::size_t>(index) + 1);
    Cell& cell = cells[static_cast<std::size_t>(index)];
    (is_far ? cell.far : cell.own) = access;
    if (cell.far.count != 0 && cell.own.count != 0) compare(hazard, place, index, cell);
  }
}

void FarBursts::compare(Hazard hazard, const Race::Place& place, int index, const Cell& cell) {
  const bool far_first = host_.precedes(cell.far.origin, cell.own.origin);
  const Access& earlier = far_first ? cell.far : cell.own;
  const Access& later = far_first ? cell.own : cell.far;
  const bool ordered =
      far_first ? host_.acknowledged_before(earlier.origin, place.bank.node, later.origin)
                : host_.awaited_before(earlier.origin, later.origin);
  judge({hazard,
         {earlier.origin, earlier.until, earlier.write},
         {later.origin, later.from, later.write},
         place,
         {index, index},
         ordered,
         later.from - earlier.until - (earlier.write ? 1 : 0)},
        program_, findings_);
}

}  // namespace ktsim
