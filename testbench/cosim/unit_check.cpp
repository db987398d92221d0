// Sorts the model's flits into streams, and takes each RTL flit's counterpart from its own.
#include "testbench/cosim/unit_check.h"

namespace ktsim {

UnitCheck::UnitCheck(const Context& context, NodeId node)
    : unit_(context, node), follower_(context.machine().map.kind(node)) {}

void UnitCheck::received(const Flit& flit, Cycle cycle) {
  now_ = cycle;
  follower_.received(flit);
  unit_.push(flit, cycle + lag_);
}

std::variant<Expected, Difference> UnitCheck::sent(const SeenFlit& seen, Cycle cycle) {
  now_ = cycle;
  while (queue_of(seen).empty()) {
    if (pull(cycle)) continue;
    // A flit of the wrong type is best shown beside what the model sent instead.
    for (const auto& other : streams_) {
      if (!other.empty()) return difference(seen, other.front());
    }
    return Difference{follower_.running(), "the model has nothing to send\n" + flit_line(seen)};
  }
  std::deque<Expected>& queue = queue_of(seen);
  Expected expected = queue.front();
  queue.pop_front();
  if (seen.has_payload && expected.timing.width() > 0)
    expected.flit.payload.set(expected.timing, seen.flit.payload.get(expected.timing));
  if (matches(seen, expected.flit)) return expected;
  return difference(seen, expected);
}

std::optional<Flit> UnitCheck::owed(Cycle cycle) {
  for (const auto& stream : streams_) {
    if (!stream.empty()) return stream.front().flit;
  }
  return unit_.offered_by(cycle + lag_);
}

void UnitCheck::run_out() {
  while (pull(now_)) {
  }
}

std::deque<Expected>& UnitCheck::queue_of(const SeenFlit& seen) {
  // A header alone does not tell an acknowledgement from a completion.
  auto& acks = streams_[static_cast<std::size_t>(Stream::kAcks)];
  if (!seen.has_payload && !acks.empty() && acks.front().flit.header == seen.flit.header)
    return acks;
  return streams_[static_cast<std::size_t>(stream_of(seen.flit))];
}

bool UnitCheck::pull(Cycle cycle) {
  const auto taken = unit_.pull(cycle + lag_);
  if (!taken) return false;
  lag_ = taken->cycle - cycle;
  streams_[static_cast<std::size_t>(stream_of(taken->flit))].push_back(follower_.sent(taken->flit));
  return true;
}

}  // namespace ktsim
