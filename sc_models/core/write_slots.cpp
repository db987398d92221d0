// Matches write data to descriptors.
#include "sc_models/core/write_slots.h"

#include <algorithm>

namespace ktsim {

bool WriteSlots::take(const Flit& flit, Cycle cycle) {
  const bool opens = flit.header.type == FlitType::kWriteRequest;
  const auto slot = std::ranges::find_if(slots_, [&](const Slot& each) {
    return opens ? each.free_at <= cycle
                 : each.held < each.wanted && each.asked.src == flit.header.src;
  });
  if (slot == slots_.end()) return false;
  if (opens) {
    const auto request = decode<WriteRequest>(flit.payload);
    slot->asked = flit.header;
    slot->origin = flit.origin;
    slot->address = request.addr.word_aligned();
    slot->wanted = request.len % kBurstWords + 1;
    slot->held = 0;
    slot->free_at = kNever;
  } else {
    slot->words[slot->held++] = flit.payload;
    if (slot->held == slot->wanted) full_.push(&*slot, cycle);
  }
  return true;
}

WriteSlots::Slot& WriteSlots::issue(Cycle cycle) {
  Slot& slot = *full_.front();
  full_.pop(cycle);
  return slot;
}

}  // namespace ktsim
