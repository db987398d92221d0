// A block of threads: its warps, its shared memory and its barriers.
#pragma once

#include <set>

#include "isa/ptx/async_copies.h"
#include "isa/ptx/global_memory.h"
#include "isa/ptx/warp.h"

namespace ktsim::ptx {

/// A finding that ends the run, on its way out.
struct Halted {
  Finding finding;
};

/// What the blocks of one run share. Internal.
struct Grid {
  /// A statement's hooks and replacement.
  struct Watchers {
    std::vector<const Hook*> hooks;
    const Replacement* replacement = nullptr;
    std::size_t after_replacement = 0;
  };

  const Kernel& kernel;
  const Launch& launch;
  const Options& options;
  GlobalMemory& memory;
  std::vector<Watchers> watchers;  ///< By statement; empty if nothing watches any.
};

/// What the blocks that one thread has run come to. Each entry has the number of its first block.
struct Tally {
  std::int64_t blocks = 0;
  std::int64_t statements = 0;
  std::map<std::pair<std::size_t, Finding::Kind>, std::pair<std::uint64_t, Finding>> findings;
  std::vector<std::pair<std::uint64_t, BankUse>> banks;  ///< By statement.
  std::vector<std::pair<std::uint64_t, std::string>> output;
  std::size_t output_bytes = 0;
  /// `statements`, when a block last changed global memory or ended.
  std::int64_t last_progress = 0;
};

class Block {
 public:
  /// `check` is called often, and may throw. Internal.
  Block(const Grid& grid, Tally& tally, std::function<void()> check);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // For hooks and replacements.
  [[nodiscard]] Dim3 id() const { return id_; }
  [[nodiscard]] std::span<Warp> warps() { return warps_; }
  /// Bytes of shared memory, or at a generic address outside local memory, to read or to change.
  /// Throws `InputError` if there are none.
  std::span<std::byte> memory(Space space, std::uint64_t address, std::uint64_t size);

  // The rest is internal.
  static constexpr int kBarriers = 16;
  /// The barrier at which a replacement's threads wait is this plus the statement's number.
  static constexpr int kFirstReplacement = kBarriers;

  /// `number` is its place in the order of the run.
  void start(Dim3 id, std::uint64_t number);
  /// True once it has ended, and false if it seems to wait for another block. Throws `Halted`.
  bool run();

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] SharedMemory& shared() { return shared_; }
  [[nodiscard]] Causality& causality() { return causality_; }
  [[nodiscard]] AsyncCopies& copies() { return copies_; }
  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] Finding finding(Finding::Kind kind, const Statement& statement, int thread,
                                std::string message) const;
  /// Counts a finding that lets the run go on. `message` is called only for the first.
  void note(Finding::Kind kind, const Statement& statement, int thread,
            const std::function<std::string()>& message);
  /// Each access of memory, so that warps which do nothing but poll an `mbarrier` can be told.
  void note_access(const Statement& statement) {
    (statement.tests_barrier ? turn_.has_polled : turn_.has_worked) = true;
  }
  /// A volatile or atomic read of global memory, and a change of it.
  void note_poll(std::uint64_t address);
  void note_progress();
  void print(std::string_view text);
  /// Counts statements. False once the block is past its limit.
  bool spend(std::int64_t statements);

 private:
  struct Barrier {
    std::uint32_t wanted = 0;
    std::uint32_t arrived = 0;  ///< A warp counts as 32 threads.
    std::uint32_t threads = 0;
    std::uint32_t votes = 0;
    std::vector<Warp*> waiting;
    Causality::Clock clock;  ///< If it is for a number of threads.
  };

  /// What has happened since each warp last had its turn.
  struct Turn {
    bool has_polled = false;
    bool has_worked = false;
  };

  void note_arrival(Warp& warp);
  void open_barriers();

  const Grid& grid_;
  std::function<void()> check_;
  Causality causality_;
  SharedMemory shared_;
  AsyncCopies copies_{shared_, causality_};
  std::vector<Warp> warps_;
  std::map<int, Barrier> barriers_;
  Turn turn_;
  Tally& tally_;
  // Since it last made progress.
  std::set<std::uint64_t> polled_;
  int repeated_polls_ = 0;
  bool is_known_to_wait_ = false;
  Dim3 id_;
  std::uint64_t number_ = 0;
  std::int64_t spent_ = 0;
  std::int64_t next_check_ = 0;
};

}  // namespace ktsim::ptx
