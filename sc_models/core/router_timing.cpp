// Routing and arbitration over time-stamped queues.
#include "sc_models/core/router_timing.h"

#include <bit>

namespace ktsim {
namespace {

/// Between an input's FIFO and the arbiters: a cycle later, and room for one flit more.
constexpr int kHoldingRegisters = 1;
constexpr int kWrap = 8;

}  // namespace

RouterTiming::RouterTiming(const Context& context, NodeId at,
                           const std::array<Wire*, kRouterPorts>& wires)
    : context_(context),
      at_(at),
      input_latency_(context.machine().fifo_latency + kHoldingRegisters) {
  const Machine& machine = context.machine();
  const int capacity = machine.router_queue_depth + kFifoOutputStages + kHoldingRegisters;
  ports_.reserve(kRouterPorts);
  for (Wire* wire : wires)
    ports_.push_back({TimedQueue<Flit>(input_latency_, capacity), LinkPort(wire)});
  for (std::size_t port = 0; port < kRouterPorts; ++port) {
    ports_[port].queue.report_to(context.events(), at, static_cast<QueueChanged::Queue>(port));
  }
  for (std::size_t node = 0; node < routes_.size(); ++node) {
    routes_[node] = route(machine.map, at, NodeId::unpack(node));
  }
}

[[gnu::always_inline]] inline Cycle RouterTiming::admit(Port& input, const Flit& flit,
                                                        Cycle cycle) {
  const Cycle taken = input.queue.room_at(cycle);
  if (is_known(taken)) {
    input.queue.push(flit, taken);
    if (input.queue.size() == 1) route_head(input);
  }
  return taken;
}

Cycle RouterTiming::offer(std::size_t port, const Flit& flit, Cycle cycle) {
  Port& input = ports_[port];
  const bool was_empty = input.queue.empty();
  const Cycle taken = input.link.offer(
      flit, cycle, [&](const Flit& offered, Cycle at) { return admit(input, offered, at); });
  if (was_empty && is_known(taken)) {
    occupied_ |= 1U << port;
    plan_for(input);
  }
  return taken;
}

void RouterTiming::offer_later(std::size_t port, std::span<const LaterFlit> flits, Cycle cycle) {
  // The flit before them is still in the queue, so none is its head.
  for (const LaterFlit& each : flits) ports_[port].queue.push(each.flit, cycle + each.after);
}

void RouterTiming::accepted(std::size_t port, Cycle cycle) {
  ports_[port].link.accepted(cycle);
  plan();
}

void RouterTiming::advance(Cycle now) {
  // A flit that has not been offered yet cannot compete until it has crossed an input.
  while (next_grant_ <= std::min(now + input_latency_, std::max(now, unsure_from_))) {
    const Cycle cycle = next_grant_;
    if ((occupied_ & (occupied_ - 1)) == 0) {
      Port& input = ports_[static_cast<std::size_t>(std::countr_zero(occupied_))];
      compete(input, cycle);
      next_grant_ = unsure_from_ = kNever;
      input.queue.empty() ? static_cast<void>(occupied_ = 0) : plan_for(input);
      continue;
    }
    // The inputs from the one whose turn it is, and above them those before it.
    const unsigned before = (1U << static_cast<std::size_t>(cycle.count) % kRouterPorts) - 1;
    for (unsigned left = (occupied_ & ~before) | (occupied_ & before) << kWrap; left != 0;
         left &= left - 1) {
      const int index = std::countr_zero(left) % kWrap;
      Port& input = ports_[static_cast<std::size_t>(index)];
      if (input.queue.ready(cycle)) compete(input, cycle);
      if (input.queue.empty()) occupied_ &= ~(1U << index);
    }
    plan();
  }
}

void RouterTiming::route_head(Port& input) {
  input.wants = static_cast<std::size_t>(routes_[input.queue.front().header.dst.packed()]);
}

[[gnu::always_inline]] inline void RouterTiming::compete(Port& input, Cycle cycle) {
  Port& output = ports_[input.wants];
  const Flit& flit = input.queue.front();
  if (!output.link.is_free(cycle)) {
    if (output.granted == cycle) {
      context_.emit(Collision{Collision::Kind::kRouterOutput, cycle, at_, output.winner,
                              flit.origin, static_cast<int>(input.wants), -1});
    }
    return;
  }
  output.granted = cycle;
  output.winner = flit.origin;
  output.link.load(flit, cycle);
  input.queue.pop(cycle);
  if (!input.queue.empty()) route_head(input);
  input.link.retry([&](const Flit& held, Cycle at) { return admit(input, held, at); });
}

inline void RouterTiming::plan() {
  next_grant_ = unsure_from_ = kNever;
  for (unsigned left = occupied_; left != 0; left &= left - 1)
    plan_for(ports_[static_cast<std::size_t>(std::countr_zero(left))]);
}

inline void RouterTiming::plan_for(const Port& input) {
  const Cycle free_at = ports_[input.wants].link.free_at();
  next_grant_ = std::min(next_grant_, std::max(input.queue.ready_at(), free_at));
  if (!is_known(free_at)) unsure_from_ = std::min(unsure_from_, input.queue.ready_at());
}

}  // namespace ktsim
