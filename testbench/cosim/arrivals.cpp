// Collects a run's inbound flits, and takes each logged one's counterpart from them.
#include "testbench/cosim/arrivals.h"

#include <algorithm>

namespace ktsim {

void Arrivals::follow(EventStream& events, const std::set<NodeId>& left_out) {
  events.subscribe<RoundBegan>([this](const RoundBegan& event) { round_ = event.round; });
  events.subscribe<FlitMoved>([this, left_out](const FlitMoved& event) {
    const LinkEnd& to = event.link.to;
    const FlitType type = event.flit.header.type;
    if (to.is_unit() && !left_out.contains(to.at) && type != FlitType::kInstruction &&
        (type != FlitType::kControl || decode<Control>(event.flit.payload).op == Control::kReply))
      flits_[to.at].push_back({event.flit, round_});
  });
}

bool Arrivals::comes_after(const LoggedFlit& logged, std::size_t round) {
  const std::deque<Arrival>& flits = flits_[logged.node];
  return !logged.out && !flits.empty() && flits.front().round > round &&
         flits.front().header == logged.flit.header;
}

std::variant<Flit, Difference> Arrivals::arrived(const LoggedFlit& logged) {
  std::deque<Arrival>& flits = flits_[logged.node];
  const auto found = std::ranges::find(flits, logged.flit.header, &Flit::header);
  if (found == flits.end())
    return Difference{{}, "the model's run has no such flit\n" + flit_line(logged)};
  const Flit flit = *found;
  flits.erase(found);
  if (matches(logged, flit)) return flit;
  return difference(logged, {flit});
}

std::optional<Flit> Arrivals::owed(NodeId unit) {
  return flits_[unit].empty() ? std::nullopt : std::optional<Flit>(flits_[unit].front());
}

}  // namespace ktsim
