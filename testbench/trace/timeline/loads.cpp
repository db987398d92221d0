// Sums amounts window by window, and gives a sample where a mean changes.
#include "testbench/trace/timeline/loads.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/mesh/topology.h"

namespace ktsim::timeline {
namespace {

using Queue = QueueChanged::Queue;

constexpr Cycles kFirstWindow = 32;
constexpr std::int64_t kWindowsADoubling = 128;
constexpr std::int64_t kMostDoublings = 6;

}  // namespace

Loads::Loads(Context& context, Tracks& tracks) : tracks_(tracks) {
  const TraceFilter& filter = tracks.filter();
  const MeshMap& map = context.machine().map;
  const auto share = [&](Place place, std::string name, double full) {
    const TrackId track = tracks.counter(place, std::move(name), "%");
    return &(counters_[track] = {track, 100 / full});
  };
  const auto level = [&](Place place, std::string name) {
    const TrackId track = tracks.counter(place, std::move(name), "flits");
    return &(counters_[track] = {track, 1, true});
  };

  if (filter.has(SignalGroup::kMemory)) {
    reads_ = share({}, "memory reads", kWordBytes);
    writes_ = share({}, "memory writes", kWordBytes);
    context.events().attach<MemoryAccessed>(*this);
  }
  if (filter.has(SignalGroup::kDispatch)) {
    credit_ = level({}, "credit left");
    context.events().attach<DispatchCounters>(*this);
  }
  if (filter.has(SignalGroup::kLinks)) {
    for (const Link& link : mesh_links(map)) {
      const Place place =
          link.from.is_router ? Place::router(link.from.at) : Place::node(link.from.at);
      const std::string name = fmt::format("link to {}", to_string(link.to));
      links_.push_back(filter.has(link) ? share(place, name, 1) : nullptr);
    }
    context.events().attach<FlitMoved>(*this);
  }
  if (filter.has(SignalGroup::kQueues)) {
    const auto queue = [&](NodeId node, Queue which, const char* name) {
      if (filter.has(node)) queues_[{node, which}] = level(Place::node(node), name);
    };
    for (const NodeId node : map.units()) {
      queue(node, Queue::kInstructions, "instruction queue");
      queue(node, Queue::kReceived, "receive queue");
    }
    for (const NodeId node : map.memory_ports()) {
      queue(node, Queue::kReads, "read queue");
      queue(node, Queue::kWrites, "write queue");
    }
    for (const Link& link : mesh_links(map)) {
      const std::pair key{link.to.at, Queue::kLocal};
      if (link.to.is_router && filter.has(link.to.at) && !queues_.contains(key)) {
        queues_[key] = level(Place::router(link.to.at), "input queues");
      }
    }
    context.events().attach<QueueChanged>(*this);
  }
}

void Loads::on(const FlitMoved& event) {
  if (Counter* link = links_[event.link.index]) amounts_.push_back({event.cycle, link, 1});
}

void Loads::on(const QueueChanged& event) {
  // A router's five inputs, of which `kLocal` is the last, share a counter.
  const auto queue = queues_.find({event.node, std::max(event.queue, Queue::kLocal)});
  if (queue != queues_.end()) amounts_.push_back({event.cycle, queue->second, event.change});
}

void Loads::on(const MemoryAccessed& event) {
  amounts_.push_back(
      {event.cycle, event.write ? writes_ : reads_, static_cast<std::int64_t>(event.bytes)});
}

void Loads::on(const DispatchCounters& event) {
  const int change = event.credit - std::exchange(last_credit_, event.credit);
  if (change != 0) amounts_.push_back({event.cycle, credit_, change});
}

void Loads::advance(Cycle cycle) {
  const auto window_end = [this] {
    return window_begin_ +
           (kFirstWindow << std::min(windows_shown_ / kWindowsADoubling, kMostDoublings));
  };
  if (cycle < window_end()) return;
  std::ranges::sort(amounts_, {}, &Amount::cycle);
  while (window_end() <= cycle) close_window(window_end());
  amounts_.erase(amounts_.begin(), amounts_.begin() + static_cast<std::ptrdiff_t>(counted_));
  counted_ = 0;
}

void Loads::finish(Cycle end) {
  advance(end);
  std::ranges::sort(amounts_, {}, &Amount::cycle);
  if (window_begin_ < end) close_window(end);
  show_nothing();
}

void Loads::close_window(Cycle end) {
  const Cycle begin = std::exchange(window_begin_, end);
  for (auto& [track, counter] : counters_) counter.sum = counter.level * (end - begin);
  for (; counted_ < amounts_.size() && amounts_[counted_].cycle < end; ++counted_) {
    const auto [cycle, counter, amount] = amounts_[counted_];
    if (counter->is_level) counter->level += amount;
    counter->sum += counter->is_level ? amount * (end - std::max(cycle, begin)) : amount;
  }

  const auto shown = tracks_.clip({begin, end});
  if (!shown) return;
  if (shown->begin != shown_until_) show_nothing();
  for (auto& [track, counter] : counters_) {
    const double mean = static_cast<double>(counter.sum) / static_cast<double>(end - begin);
    show(counter, shown->begin, std::round(10 * counter.scale * mean) / 10);
  }
  shown_until_ = shown->end;
  ++windows_shown_;
}

void Loads::show(Counter& counter, Cycle cycle, double value) {
  if (std::exchange(counter.shown, value) != value) {
    tracks_.add(Sample{{counter.track, cycle}, value});
  }
}

void Loads::show_nothing() {
  for (auto& [track, counter] : counters_) show(counter, shown_until_, 0);
}

}  // namespace ktsim::timeline
