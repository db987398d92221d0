// Sorts the model's flits into streams, and takes each RTL flit's counterpart from its own.
#include "testbench/cosim/unit_check.h"

#include <algorithm>

namespace ktsim {

UnitCheck::UnitCheck(const Context& context, NodeId node)
    : writes_(context, node), unit_(context, node), follower_(context.machine().map.kind(node)) {}

void UnitCheck::received(Flit flit, Cycle cycle) {
  now_ = cycle;
  if (flit.header.type == FlitType::kReadResponse && flit.origin.instruction == 0)
    flit.origin = last_reader_;
  follower_.received(flit);
  unit_.run_through(cycle + lag_ - 1);
  if (unit_.rests()) lag_ = std::clamp<Cycles>(unit_.now() + 1 - cycle, 0, lag_);
  unit_.push(flit, cycle + lag_);
}

Origin UnitCheck::origin_of(const Flit& flit, Cycle cycle) {
  const std::deque<Expected>& queue = queue_of({flit, true});
  while (queue.empty()) {
    const std::optional<Flit> next = unit_.offered_by(kNever);
    if (!next) return {};
    if (stream_of(*next) == stream_of(flit)) return origin_if_alike(flit, *next);
    pull(cycle);
  }
  return origin_if_alike(flit, queue.front().flit);
}

Origin UnitCheck::origin_if_alike(const Flit& flit, const Flit& model) const {
  if (stream_of(flit) == Stream::kCompletions) return running();
  return flit == model ? model.origin : Origin{};
}

std::variant<Expected, Difference> UnitCheck::sent(const SeenFlit& seen, Cycle cycle) {
  now_ = cycle;
  while (queue_of(seen).empty() && pull(cycle)) {
  }
  if (std::optional<Difference> write = wrong_write(kLongAgo)) return *write;
  std::deque<Expected>& queue = queue_of(seen);
  if (queue.empty()) {
    // A flit of the wrong type is best shown beside what the model sent instead.
    for (const auto& other : streams_) {
      if (!other.empty()) return difference(seen, other.front());
    }
    return Difference{running(), "the model has nothing to send\n" + flit_line(seen), running()};
  }
  Expected expected = queue.front();
  queue.pop_front();
  if (seen.has_payload && expected.timing.width() > 0)
    expected.flit.payload.set(expected.timing, seen.flit.payload.get(expected.timing));
  if (matches(seen, expected.flit)) return expected;
  return explained(seen, expected);
}

Difference UnitCheck::explained(const SeenFlit& seen, const Expected& expected) const {
  Difference found = difference(seen, expected);
  if (!expected.word || seen.flit.header != expected.flit.header) return found;
  const int bit = first_differing_bit(seen.flit.payload, expected.flit.payload);
  writes_.explain(found, *expected.word, static_cast<std::size_t>(bit / 16));
  return found;
}

std::optional<Difference> UnitCheck::advance(Cycle cycle) {
  unit_.run_through(cycle + lag_ - 1);
  // A bench may tell of a write before it tells of the flit that came with the same edge.
  return wrong_write(unit_.rests() ? cycle - 1 : kLongAgo);
}

std::optional<Difference> UnitCheck::wrong_write(Cycle model_done) {
  std::optional<Difference> found = writes_.compare(model_done);
  for (const auto& stream : streams_) {
    if (!found || found->guilty || stream.empty()) continue;
    found->guilty = stream.front().flit.origin;
    found->text += "\nthe design has gone on without sending " + to_string(stream.front().flit);
  }
  return found;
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
  if (taken->flit.header.type == FlitType::kReadRequest) last_reader_ = taken->flit.origin;
  streams_[static_cast<std::size_t>(stream_of(taken->flit))].push_back(follower_.sent(taken->flit));
  return true;
}

}  // namespace ktsim
