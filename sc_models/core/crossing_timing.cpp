// Two FIFOs whose slots come back late.
#include "sc_models/core/crossing_timing.h"

namespace ktsim {
namespace {

/// An asynchronous FIFO holds one word more than its depth, in its output register.
constexpr int kOutputStages = 1;

constexpr std::size_t other(std::size_t port) { return 1 - port; }

}  // namespace

CrossingTiming::CrossingTiming(const Machine& machine, bool drops_acks, Wire& mesh, Wire& node)
    : latency_(machine.async_fifo_latency),
      drops_acks_(drops_acks),
      links_{LinkPort(&mesh), LinkPort(&node)},
      fifos_{Fifo{TimedQueue<Flit>(latency_), machine.crossing_depth + kOutputStages},
             Fifo{TimedQueue<Flit>(latency_), machine.crossing_depth + kOutputStages}} {}

Cycle CrossingTiming::Fifo::admit(const Flit& flit, Cycle cycle) {
  if (unused_slots != 0) {
    --unused_slots;
  } else if (freed.empty()) {
    return kNever;
  } else {
    cycle = std::max(cycle, freed.front());
    freed.pop_front();
  }
  flits.push(flit, cycle);
  return cycle;
}

Cycle CrossingTiming::offer(std::size_t port, const Flit& flit, Cycle cycle) {
  if (drops_acks_ && port == kMeshSide && flit.header.type == FlitType::kWriteAck) return cycle;
  return links_[port].offer(
      flit, cycle, [&](const Flit& offered, Cycle at) { return fifos_[port].admit(offered, at); });
}

void CrossingTiming::accepted(std::size_t port, Cycle cycle) {
  links_[port].accepted(cycle);
  free_slot(other(port), cycle);
}

void CrossingTiming::advance(Cycle now) {
  for (const std::size_t port : {kMeshSide, kNodeSide}) {
    const Cycle cycle = next_load(port);
    if (cycle > now) continue;
    LinkPort& link = links_[other(port)];
    link.load(fifos_[port].flits.front(), cycle);
    fifos_[port].flits.pop(cycle + 1);
    if (is_known(link.free_at())) free_slot(port, link.free_at());
  }
}

Cycle CrossingTiming::next_wake() const {
  return std::min(next_load(kMeshSide), next_load(kNodeSide));
}

Cycle CrossingTiming::next_load(std::size_t port) const {
  return std::max(fifos_[port].flits.ready_at() - 1, links_[other(port)].free_at());
}

void CrossingTiming::free_slot(std::size_t port, Cycle read) {
  fifos_[port].freed.push_back(read + latency_);
  links_[port].retry([&](const Flit& held, Cycle at) { return fifos_[port].admit(held, at); });
}

}  // namespace ktsim
