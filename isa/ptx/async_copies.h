// The copies into shared memory that nothing has waited for yet, and what each `mbarrier` orders.
#pragma once

#include "isa/ptx/shared_memory.h"

namespace ktsim::ptx {

/// The bytes move at once. Only the check of races knows that they are still on their way.
class AsyncCopies {
 public:
  using Copy = SharedMemory::Copy;

  AsyncCopies(SharedMemory& shared, Causality& causality)
      : shared_(shared), causality_(causality) {}
  /// For the next block.
  void reset();

  // `cp.async` and its groups.
  void start(std::uint32_t thread, Copy copy);
  void commit(std::uint32_t thread);
  /// For all but the last `left` of the groups that it has committed.
  void wait(std::uint32_t thread, std::uint64_t left);

  // An `mbarrier` is known by its address in shared memory.
  void forget(std::uint32_t barrier) { barriers_.erase(barrier); }
  void arrive(std::uint32_t barrier, Causality::Party party, const Statement& statement);
  /// Has the present phase cover a bulk copy, or else all that the thread has started.
  void attach(std::uint32_t barrier, std::uint32_t thread, std::optional<Copy> bulk = {});
  void end_phase(std::uint32_t barrier);
  /// The lanes have found that a phase is over.
  void see_end(std::uint32_t barrier, Causality::Party party, bool is_relaxed);

 private:
  struct Queue {
    std::vector<Copy> copies;
    std::uint64_t landed = 0;           ///< How many came before those.
    std::vector<std::uint64_t> groups;  ///< The count of copies at the end of each.

    [[nodiscard]] std::uint64_t started() const { return landed + copies.size(); }
  };
  struct Attached {
    std::uint32_t thread = 0;
    std::uint32_t time = 0;
    std::uint64_t count = 0;
    std::optional<Copy> bulk;
  };
  struct Barrier {
    Causality::Clock arrived;
    Causality::Clock ended;
    std::vector<Attached> attached;
    std::size_t ended_copies = 0;  ///< The first so many belong to phases that are over.
  };

  Queue& queue(std::uint32_t thread);
  void land(std::uint32_t thread, std::uint64_t count, std::uint32_t time);
  void land(Barrier& barrier, std::size_t count);

  SharedMemory& shared_;
  Causality& causality_;
  std::vector<Queue> queues_;
  std::map<std::uint32_t, Barrier> barriers_;
};

}  // namespace ktsim::ptx
