// Holds each access of a vector core's L1 against the last ones of that word.
#include "testbench/hazards/vector/vector_races.h"

namespace ktsim {

void VectorRaces::on(const BankAccessed& event) {
  if (program_.is_reusing()) return;
  const BankAccess& access = event.access;
  const std::span cells(&cells_[event.bank.node][access.first_entry],
                        static_cast<std::size_t>(access.entries));
  record_run(cells, {access.origin, access.from, access.use}, program_,
             [&](int index, const L1Access& earlier, const L1Access& later) {
               // The sequencer does its own loads, stores and drains one after the other.
               const bool lags = earlier.use == BankUse::kFill || earlier.use == BankUse::kBurst;
               return !(lags || later.use == BankUse::kBurst) ||
                      compare(event.bank, access.first_entry + index, earlier, later);
             });
}

bool VectorRaces::compare(BankId bank, int word, const L1Access& earlier, const L1Access& later) {
  const bool in_order =
      memo_.ordered(earlier, later, [&] { return ordered(bank.node, earlier, later); });
  if (in_order && (!program_.timed() || slack_between(earlier, later) >= 0)) return true;
  const bool from_peer = earlier.use == BankUse::kBurst || later.use == BankUse::kBurst;
  const Race race{from_peer        ? Hazard::kPeerWriteOverLiveL1
                  : later.writes() ? Hazard::kStoreUnderFill
                                   : Hazard::kLoadBeforeFillLands,
                  earlier.side(),
                  later.side(),
                  {Race::Place::Kind::kBank, bank},
                  {word, word},
                  in_order,
                  slack_between(earlier, later)};
  if (judge(race, program_, findings_))
    program_.context().emit(BankCollision{later.cycle, bank, word});
  return false;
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
