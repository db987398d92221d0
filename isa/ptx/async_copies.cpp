// A thread's copies land in order, when it waits for their group or some thread for their barrier.
#include "isa/ptx/async_copies.h"

#include <algorithm>
#include <span>

namespace ktsim::ptx {
namespace {

/// Past so many, the older half is taken to have landed.
constexpr std::size_t kMaxOfThread = 1 << 12;
constexpr std::size_t kMaxOfBarrier = 1 << 16;

template <class Item>
void drop_front(std::vector<Item>& items, std::size_t count) {
  items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace

void AsyncCopies::reset() {
  queues_.clear();
  barriers_.clear();
}

AsyncCopies::Queue& AsyncCopies::queue(std::uint32_t thread) {
  if (thread >= queues_.size()) queues_.resize(thread + 1);
  return queues_[thread];
}

void AsyncCopies::start(std::uint32_t thread, Copy copy) {
  Queue& own = queue(thread);
  if (own.copies.size() == kMaxOfThread)
    land(thread, own.landed + kMaxOfThread / 2, causality_.now());
  own.copies.push_back(copy);
}

void AsyncCopies::commit(std::uint32_t thread) {
  Queue& own = queue(thread);
  if (own.groups.size() == kMaxOfThread) wait(thread, kMaxOfThread / 2);
  own.groups.push_back(own.started());
}

void AsyncCopies::wait(std::uint32_t thread, std::uint64_t left) {
  std::vector<std::uint64_t>& groups = queue(thread).groups;
  if (groups.size() <= left) return;
  land(thread, groups[groups.size() - left - 1], causality_.now());
  drop_front(groups, groups.size() - left);
}

void AsyncCopies::land(std::uint32_t thread, std::uint64_t count, std::uint32_t time) {
  Queue& own = queue(thread);
  if (count <= own.landed) return;
  for (const Copy copy : std::span(own.copies).first(count - own.landed))
    shared_.land(copy, thread, time);
  drop_front(own.copies, count - own.landed);
  own.landed = count;
}

void AsyncCopies::land(Barrier& barrier, std::size_t count) {
  for (const auto& [thread, time, started, bulk] : std::span(barrier.attached).first(count)) {
    if (bulk) {
      shared_.land(*bulk, thread, time);
    } else {
      land(thread, started, time);
    }
  }
  drop_front(barrier.attached, count);
  barrier.ended_copies -= std::min(count, barrier.ended_copies);
}

void AsyncCopies::arrive(std::uint32_t barrier, Causality::Party party,
                         const Statement& statement) {
  causality_.signal(party, barriers_[barrier].arrived, statement);
}

void AsyncCopies::attach(std::uint32_t barrier, std::uint32_t thread, std::optional<Copy> bulk) {
  Barrier& own = barriers_[barrier];
  if (own.attached.size() == kMaxOfBarrier) land(own, kMaxOfBarrier / 2);
  own.attached.push_back({thread, causality_.now(), queue(thread).started(), bulk});
  causality_.release({static_cast<int>(thread / kWarpSize), LaneSet{1} << thread % kWarpSize},
                     own.arrived);
}

void AsyncCopies::end_phase(std::uint32_t barrier) {
  Barrier& own = barriers_[barrier];
  own.ended = own.arrived;
  own.ended_copies = own.attached.size();
}

void AsyncCopies::see_end(std::uint32_t barrier, Causality::Party party, bool is_relaxed) {
  Barrier& own = barriers_[barrier];
  land(own, own.ended_copies);
  causality_.acquire(party, own.ended, is_relaxed);
}

}  // namespace ktsim::ptx
