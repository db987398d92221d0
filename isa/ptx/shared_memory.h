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
  /// What the lanes of one warp do in one statement.
  struct Use {
    const std::array<std::uint32_t, kWarpSize>& addresses;
    LaneSet lanes = 0;
    int bytes = 0;
    bool reads = false;
    bool writes = false;
    int warp = 0;
    const Statement& statement;
  };
  /// An access that nothing orders against a later one.
  struct Rival {
    std::uint32_t thread = 0;
    std::size_t statement = 0;  ///< Its number.
    bool wrote = false;
  };
  /// Without a rival, the lane reads what nothing has written.
  using Report = std::function<void(int lane, std::optional<Rival>)>;

  SharedMemory(std::uint64_t size, int grain);
  ~SharedMemory();

  [[nodiscard]] std::vector<std::byte>& bytes() { return bytes_; }
  /// For the next block.
  void reset();
  /// All that came before is ordered against all that comes after: in the block, or in one warp.
  void synchronise() { block_time_ = ++time_; }
  void synchronise(int warp) { warp_times_[warp] = ++time_; }
  /// Marks bytes as written, by nobody that another access could race with.
  void define(std::uint64_t address, std::uint64_t size);

  /// Reports what is wrong with an access, and notes it. Atomic and volatile accesses race with
  /// nothing, and nor do the lanes of one store.
  void touch(const Use& use, const Report& report);

 private:
  struct Cell;

  std::vector<std::byte> bytes_;
  int grain_shift_;
  std::vector<Cell> cells_;
  // Time is the count of synchronisations.
  std::uint32_t time_ = 0;
  std::uint32_t block_time_ = 0;
  std::array<std::uint32_t, kWarpSize> warp_times_{};
};

}  // namespace ktsim::ptx
