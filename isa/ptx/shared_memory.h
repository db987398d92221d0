// A block's shared memory, its banks, and who has touched each part of it since the last barrier.
#pragma once

#include "isa/ptx/kernel.h"

namespace ktsim::ptx {

inline constexpr std::uint32_t kBanks = 32;
inline constexpr int kBankBytes = 4;
constexpr std::uint32_t bank_of(std::uint32_t address) { return address / kBankBytes % kBanks; }

/// The wavefronts beyond the first that a warp's access takes, over all its groups of lanes.
int bank_conflicts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet lanes, int bytes);

class SharedMemory {
 public:
  /// An access, and the count of synchronisations at which it was made.
  struct Touch {
    std::uint32_t time = 0;
    std::uint32_t thread = 0;
    const Statement* statement = nullptr;
  };
  struct Trouble {
    bool is_unwritten = false;
    const Touch* rival = nullptr;  ///< An access that nothing orders against this one.
    bool rival_wrote = false;
  };

  SharedMemory(std::uint64_t size, int grain);

  [[nodiscard]] std::vector<std::byte>& bytes() { return bytes_; }
  /// For the next block.
  void reset();
  /// All that came before is ordered against all that comes after: in the block, or in one warp.
  void synchronise() { block_time_ = ++time_; }
  void synchronise(int warp) { warp_times_[warp] = ++time_; }
  /// Marks bytes as written, by nobody that another access could race with.
  void define(std::uint64_t address, std::uint64_t size);

  /// Calls `report(trouble)` for what is wrong with an access, and notes it. Atomic and volatile
  /// accesses race with nothing, and nor do the lanes of one store.
  template <class Report>
  void touch(std::uint32_t address, int size, bool reads, bool writes, std::uint32_t thread,
             const Statement& statement, const Report& report) {
    const Touch now{time_, thread, &statement};
    for (Cell* cell = &cells_[address >> grain_shift_]; size > 0;
         ++cell, size -= 1 << grain_shift_) {
      if (reads && !cell->is_written) report(Trouble{true});
      cell->is_written = cell->is_written || writes;
      if (statement.polls) continue;
      const bool same_store = cell->write.statement == &statement &&
                              cell->write.thread / kWarpSize == thread / kWarpSize;
      if (races(cell->write, thread) && !same_store) report(Trouble{false, &cell->write, true});
      if (writes) {
        for (const Touch& read : cell->reads) {
          if (races(read, thread)) report(Trouble{false, &read, false});
        }
        cell->write = now;
      } else {
        note_read(*cell, now);
      }
    }
  }

 private:
  /// Two readers are enough: a writer is at most one of them.
  struct Cell {
    Touch write;
    std::array<Touch, 2> reads;
    bool is_written = false;
  };

  [[nodiscard]] bool races(const Touch& earlier, std::uint32_t thread) const {
    if (earlier.time < block_time_ || earlier.thread == thread) return false;
    return earlier.thread / kWarpSize != thread / kWarpSize ||
           earlier.time >= warp_times_[thread / kWarpSize];
  }
  /// Keeps the latest reader, and one of another warp or else of another thread.
  void note_read(Cell& cell, const Touch& now) const {
    auto& [latest, other] = cell.reads;
    const bool keeps_other =
        other.time >= block_time_ && other.thread / kWarpSize != now.thread / kWarpSize;
    if (latest.thread != now.thread && !keeps_other) other = latest;
    latest = now;
  }

  std::vector<std::byte> bytes_;
  int grain_shift_;
  std::vector<Cell> cells_;
  std::uint32_t time_ = 1;
  std::uint32_t block_time_ = 1;
  std::array<std::uint32_t, kWarpSize> warp_times_{};
};

}  // namespace ktsim::ptx
