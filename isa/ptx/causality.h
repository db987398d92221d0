// Which accesses of a block's threads come before which others, by the ISA's memory model.
#pragma once

#include <map>
#include <memory>

#include "isa/ptx/kernel.h"

namespace ktsim::ptx {

/// Time is a count that each synchronisation advances. Barriers of the whole block or of a whole
/// warp only move a mark. All else hands clocks on.
class Causality {
 public:
  /// For each thread, the time before which its accesses are known. It is copied before a change if
  /// it is shared, and null knows nothing.
  using Clock = std::shared_ptr<std::vector<std::uint32_t>>;
  /// Some lanes of one warp.
  struct Party {
    int warp = 0;
    LaneSet lanes = 0;
  };
  /// Older than every block's start. At 0 there has been no access.
  static constexpr std::uint32_t kLongAgo = 1;

  explicit Causality(std::size_t warps) : warps_(warps) {}
  /// For the next block.
  void reset();

  [[nodiscard]] std::uint32_t now() const { return time_; }
  [[nodiscard]] std::uint32_t block_time() const { return block_time_; }
  void tick() { ++time_; }
  /// Whether what `earlier` did at `time` comes before what `later` does now.
  [[nodiscard]] bool is_ordered(std::uint32_t earlier, std::uint32_t time,
                                std::uint32_t later) const;

  /// A barrier of the whole block, or of some lanes of a warp in which `live` have not ended.
  void synchronise();
  void synchronise(Party party, LaneSet live);
  /// A shuffle or a vote passes on what each lane has acquired. It publishes no store, but a load
  /// before one of the whole warp is over; cooperative groups count on both.
  void meet(Party party, LaneSet live);
  [[nodiscard]] std::uint32_t meeting_time(int warp) const { return warps_[warp].meeting_time; }

  void release(Party party, Clock& into);
  /// A release if the statement is one, and else only of what came before the last fence.
  void signal(Party party, Clock& into, const Statement& statement);
  /// A relaxed read acquires only at the next fence.
  void acquire(Party party, const Clock& from, bool is_relaxed = false);
  void fence(Party party, const Statement& statement);
  /// An access that is not weak, at a generic address of any space.
  void pass(Party party, std::uint64_t address, bool reads, bool writes,
            const Statement& statement);
  /// True once after each fence. The volatile store that follows one is a signal.
  bool take_fence(Party party);

  /// Without fences, a flag that one warp sees another set orders only their volatile accesses.
  void observe(int warp, int writer, std::uint32_t time);
  [[nodiscard]] bool has_observed(int warp, int writer, std::uint32_t time) const {
    return time < warps_[warp].observed[writer];
  }

 private:
  /// All that came before a point of one thread.
  struct Past {
    Clock known;
    std::uint32_t warp_time = 0;
    std::uint32_t time = 0;
  };
  struct Thread {
    Clock known;
    Clock pending;  ///< From relaxed reads.
    Past fenced;
  };
  struct WarpState {
    std::uint32_t time = 0;
    std::uint32_t meeting_time = 0;
    LaneSet fenced = 0;
    LaneSet just_fenced = 0;
    std::array<std::uint32_t, kWarpSize> observed{};
  };

  Thread& thread(int warp, int lane);
  void add(Clock& into, Party party, const std::function<Past(const Thread&)>& past_of);

  std::uint32_t time_ = 0;
  std::uint32_t block_time_ = 0;
  std::vector<WarpState> warps_;
  // Both are empty while there have been only whole barriers since the block's last.
  std::vector<Thread> threads_;
  std::map<std::uint32_t, Clock> locations_;
};

}  // namespace ktsim::ptx
