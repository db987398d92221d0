// Holds each access of a vector core's L1 against the last ones of that word.
#include "testbench/hazards/vector/vector_races.h"

namespace ktsim {

void VectorRaces::on(const BankAccessed& event) {
  if (program_.is_reusing()) return;
  const BankAccess& access = event.access;
  cells_[event.bank.node][access.first_entry].record(
      {access.origin, access.from, access.use}, program_.order(),
      [&](const L1Access& earlier, const L1Access& later) {
        // The sequencer does its own loads, stores and drains one after the other.
        const bool lags = earlier.use == BankUse::kFill || earlier.use == BankUse::kBurst;
        if (lags || later.use == BankUse::kBurst) compare(event, earlier, later);
      });
}

void VectorRaces::compare(const BankAccessed& event, const L1Access& earlier,
                          const L1Access& later) {
  const bool in_order =
      memo_.ordered(earlier, later, [&] { return ordered(event.bank.node, earlier, later); });
  if (in_order && (!program_.timed() || slack_between(earlier, later) >= 0)) return;
  const bool from_peer = earlier.use == BankUse::kBurst || later.use == BankUse::kBurst;
  const int word = event.access.first_entry;
  const Race race{from_peer        ? Hazard::kPeerWriteOverLiveL1
                  : later.writes() ? Hazard::kStoreUnderFill
                                   : Hazard::kLoadBeforeFillLands,
                  earlier.side(),
                  later.side(),
                  {Race::Place::Kind::kBank, event.bank},
                  {word, word},
                  in_order,
                  slack_between(earlier, later)};
  if (judge(race, program_, findings_))
    program_.context().emit(BankCollision{later.cycle, event.bank, word});
}

bool VectorRaces::ordered(NodeId core, const L1Access& earlier, const L1Access& later) const {
  if (!program_.in_this_round(earlier.origin)) return true;
  if (earlier.use == BankUse::kBurst) {
    const bool same_path = later.use == BankUse::kBurst && later.origin.node == earlier.origin.node;
    return same_path || program_.delivered_before(earlier.origin, core, later.origin);
  }
  const Origin* done =
      earlier.use == BankUse::kFill ? fills_.barrier_after(earlier.origin) : &earlier.origin;
  if (done == nullptr) return false;
  return later.origin.node == core ? *done <= later.origin
                                   : program_.retired_before(*done, later.origin);
}

}  // namespace ktsim
