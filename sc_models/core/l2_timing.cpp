// The adapter's register, its read pipeline, its response queue and its control reply.
#include "sc_models/core/l2_timing.h"

#include <utility>

namespace ktsim {
namespace {

using Route = L2Adapter::Route;

/// From a launch to the response queue: the address register, and the RAM's two.
constexpr int kReadStages = 3;
constexpr int kResponseQueueDepth = 16;

}  // namespace

L2Timing::L2Timing(const Machine& machine, NodeKind unit, Wire& mesh, Wire& node)
    : map_(machine.map),
      adapter_(unit),
      wires_{&mesh, &node},
      links_{LinkPort(&mesh), LinkPort(&node)},
      responses_(kReadStages + machine.fifo_latency),
      credit_(kResponseQueueDepth - kReadStages) {}

Cycle L2Timing::offer(std::size_t port, const Flit& flit, Cycle cycle) {
  if (port == kMeshSide) {
    inbound_ = {flit, cycle};
    return kNever;
  }
  return links_[port].offer(flit, cycle,
                            [this](const Flit& offered, Cycle at) { return capture(offered, at); });
}

void L2Timing::accepted(std::size_t port, Cycle cycle) {
  links_[port].accepted(cycle);
  const bool own = sources_[port] == Source::kAdapter;
  if (port == kNodeSide) {
    own ? credit_returns_.push_back(cycle + 1) : wires_[kMeshSide]->take(cycle);
  } else if (own) {
    replied_at_ = cycle;
  } else {
    vacate(cycle);
  }
}

void L2Timing::advance(Cycle now) {
  const Cycle cycle = now + 1;
  // A flit is decoded as it is captured, so a control write in that very cycle comes too late.
  if (outbound_ && !route_ && outbound_->from <= cycle) route_ = adapter_.route(outbound_->flit);
  if (request_ && request_->from <= cycle) {
    reply_ = adapter_.control(request_->flit, map_);
    if (!reply_) replied_at_ = now;
    request_.reset();
  }
  if (next_reply() <= cycle) {
    send(kMeshSide, Source::kAdapter, *std::exchange(reply_, std::nullopt), cycle);
  }

  while (!credit_returns_.empty() && credit_returns_.front() <= cycle) {
    credit_returns_.pop_front();
    ++credit_;
  }
  // An acknowledgement takes the pipeline's slot. A read sees no write of its own cycle.
  if (next_launch() <= cycle && route_ != Route::kLastWord) {
    launch(adapter_.respond(), cycle);
    read_moved_at_ = cycle;
  }
  if (next_release() <= cycle) release(cycle);

  if (next_response() <= cycle) {
    send(kNodeSide, Source::kAdapter, responses_.front(), cycle);
    responses_.pop(cycle);
  }
  if (next_inbound() <= cycle) pass_inbound(cycle);
}

Cycle L2Timing::next_wake() const {
  const Cycle next = std::min({outbound_ && !route_ ? outbound_->from : next_release(),
                               request_ ? request_->from : next_reply(), next_launch(),
                               next_response(), next_inbound()});
  return next - 1;
}

bool L2Timing::blocks_node() const {
  return route_ == Route::kStuck || !is_known(links_[kMeshSide].free_at());
}

Cycle L2Timing::next_launch() const {
  if (!adapter_.reading()) return kNever;
  const Cycle slot = std::max(launched_at_, read_moved_at_) + 1;
  if (credit_ > 0) return slot;
  return credit_returns_.empty() ? kNever : std::max(slot, credit_returns_.front());
}

Cycle L2Timing::next_release() const {
  if (!outbound_ || !route_) return kNever;
  const Cycle from = outbound_->from;
  switch (*route_) {
    case Route::kOnward: return std::max(from, links_[kMeshSide].free_at() + 1);
    case Route::kRead: return adapter_.reading() ? kNever : std::max(from, read_moved_at_ + 1);
    case Route::kStuck: return kNever;
    default: return from;
  }
}

Cycle L2Timing::next_reply() const { return reply_ ? links_[kMeshSide].free_at() + 1 : kNever; }

Cycle L2Timing::next_response() const {
  if (responses_.empty()) return kNever;
  return std::max({responses_.ready_at(), links_[kNodeSide].free_at() + 1,
                   wires_[kNodeSide]->room_at(responses_.front())});
}

Cycle L2Timing::next_inbound() const {
  if (!inbound_) return kNever;
  if (L2Adapter::claims(inbound_->flit)) return std::max(inbound_->from, replied_at_ + 1);
  const Cycle next = std::max({inbound_->from, links_[kNodeSide].free_at() + 1,
                               wires_[kNodeSide]->room_at(inbound_->flit)});
  // A response goes first, even if it has to wait for room and this flit would not.
  return responses_.ready_at() <= next ? std::max(next, next_response() + 1) : next;
}

Cycle L2Timing::capture(const Flit& flit, Cycle cycle) {
  if (!is_known(vacant_at_)) return kNever;
  const Cycle taken = std::max(cycle, std::exchange(vacant_at_, kNever));
  outbound_ = {flit, taken + 1};
  return taken;
}

void L2Timing::release(Cycle cycle) {
  const Flit flit = std::exchange(outbound_, std::nullopt).value_or(Waiting{}).flit;
  const Route route = std::exchange(route_, std::nullopt).value_or(Route::kOnward);
  if (const auto ack = adapter_.take(flit, route)) launch(*ack, cycle);
  if (route == Route::kRead) read_moved_at_ = cycle;
  route == Route::kOnward ? send(kMeshSide, Source::kThrough, flit, cycle) : vacate(cycle);
}

void L2Timing::vacate(Cycle cycle) {
  vacant_at_ = cycle;
  links_[kNodeSide].retry([this](const Flit& held, Cycle at) { return capture(held, at); });
}

void L2Timing::launch(const Flit& response, Cycle cycle) {
  responses_.push(response, cycle);
  launched_at_ = cycle;
  --credit_;
}

void L2Timing::pass_inbound(Cycle cycle) {
  const Flit flit = std::exchange(inbound_, std::nullopt).value_or(Waiting{}).flit;
  if (!L2Adapter::claims(flit)) return send(kNodeSide, Source::kThrough, flit, cycle);
  request_ = {flit, cycle + 1};
  replied_at_ = kNever;
  wires_[kMeshSide]->take(cycle);
}

void L2Timing::send(std::size_t port, Source source, const Flit& flit, Cycle cycle) {
  sources_[port] = source;
  links_[port].load(flit, cycle - 1);
  if (is_known(links_[port].free_at())) accepted(port, links_[port].free_at());
}

}  // namespace ktsim
