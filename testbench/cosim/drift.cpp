// Digests a round's flits, and compares two runs' digests.
#include "testbench/cosim/drift.h"

#include <algorithm>
#include <cstdlib>

namespace ktsim {

void PortTimes::end_round() {
  Round& round = rounds_.emplace_back();
  if (open_.empty()) return;
  const Cycle first = std::ranges::min(open_, {}, &Crossing::cycle).cycle;
  for (const auto& [node, out, cycle] : open_) {
    Port& port = round[node];
    port.last = std::max(port.last, cycle - first);
    // A sum needs no order, and the mixing keeps shifts from cancelling.
    const std::uint64_t mixed =
        (2 * static_cast<std::uint64_t>(cycle - first) + (out ? 2 : 1)) * 0x9E37'79B9'7F4A'7C15;
    port.digest += mixed ^ (mixed >> 29);
  }
  open_.clear();
}

std::set<NodeId> PortTimes::nodes() const {
  std::set<NodeId> all;
  for (const Round& round : rounds_) {
    for (const auto& port : round) all.insert(port.first);
  }
  return all;
}

void PortTimes::follow(EventStream& events, const std::set<NodeId>& left_out) {
  events.subscribe<RoundBegan>([this](const RoundBegan& event) {
    if (event.round != 0) end_round();
  });
  events.subscribe<FlitMoved>([this, left_out](const FlitMoved& event) {
    const auto counts = [&](const LinkEnd& end) {
      return end.is_unit() && !left_out.contains(end.at);
    };
    if (counts(event.link.from)) add(event.link.from.at, true, event.cycle);
    if (counts(event.link.to)) add(event.link.to.at, false, event.cycle);
  });
}

Drift drift(const PortTimes& log, const PortTimes& model) {
  Drift result;
  for (std::size_t round = 0; round < std::min(log.rounds().size(), model.rounds().size());
       ++round) {
    const PortTimes::Round& predicted = model.rounds()[round];
    if (log.rounds()[round] == predicted) continue;
    ++result.rounds;
    for (const auto& [node, port] : log.rounds()[round]) {
      if (!predicted.contains(node)) continue;
      const Cycles late = port.last - predicted.at(node).last;
      if (std::abs(late) > (result.worst ? std::abs(result.worst->late) : 0))
        result.worst = {round, node, late};
    }
  }
  return result;
}

}  // namespace ktsim
