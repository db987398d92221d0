// Moves a mesh's contents between the modes, and of the units' RAMs only those that have changed.
#include "testbench/engine/lending_device.h"

#include <algorithm>

#include "isa/base/archive.h"
#include "testbench/engine/devices.h"

namespace ktsim {

void LendingDevice::begin_round(std::span<const NodeId> units, Device* fast) {
  lend_to(fast);
  for (const NodeId unit : units) changed_.set(unit.packed());
  in_round_ = true;
}

Device& LendingDevice::at_home() {
  lend_to(nullptr);
  changed_.set();
  return *timed_;
}

Device& LendingDevice::for_access() {
  if (!in_round_) return at_home();
  if (has_lent()) timekeeper_.accessed();
  return holder();
}

void LendingDevice::lend_to(Device* fast) {
  if (fast == borrower_) return;
  Device& from = holder();
  borrower_ = fast;
  Device& to = holder();
  // An L2 adapter's lines stay at home: no round is reused while a window is on.
  hand_over(from, to, Archive::Pages::kLeftOut);
  for (const NodeId unit : context_.machine().map.units()) {
    if (!changed_.test(unit.packed())) continue;
    const UnitView theirs = from.view(unit);
    const UnitView ours = to.view(unit);
    for (std::size_t side = 0; side < ours.l1.size(); ++side)
      std::ranges::copy(theirs.l1[side], ours.l1[side].begin());
    std::ranges::copy(theirs.tile, ours.tile.begin());
  }
  changed_.reset();
}

}  // namespace ktsim
