// A block's shared memory, and who has touched each part of it since the last barrier.
#pragma once

#include "isa/ptx/causality.h"

namespace ktsim::ptx {

/// Writes what a lane is about to store, which is at most 64 bytes.
using Stored = std::function<void(int lane, std::byte* to)>;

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
    std::size_t statement = 0;  ///< Its number.
    Strength strength{};
    bool is_in_flight = false;  ///< Until `land`.
    const Stored* stored = nullptr;
  };
  /// An access that nothing orders against a later one.
  struct Rival {
    enum class Kind : std::uint8_t {
      kRead,
      kWrite,
      kCopy,  ///< It is still in flight.
    };

    std::uint32_t thread = 0;
    std::size_t statement = 0;
    Kind kind{};
    bool is_in_step = false;  ///< Both are volatile, and of one warp.
  };
  /// Without a rival, the lane reads what nothing has written.
  using Report = std::function<void(int lane, std::optional<Rival>)>;
  /// One thread's asynchronous write.
  struct Copy {
    std::uint32_t address = 0;
    std::uint32_t bytes = 0;
    std::uint32_t statement = 0;
  };

  SharedMemory(std::uint64_t size, int grain, Causality& causality);
  ~SharedMemory();

  [[nodiscard]] std::vector<std::byte>& bytes() { return bytes_; }
  /// For the next block.
  void reset();
  /// Marks bytes as written, by nobody that another access could race with.
  void define(std::uint64_t address, std::uint64_t size);

  /// Reports what is wrong with an access, and notes it. A store of the value that another has put
  /// there since the last barrier is no race, since the order cannot matter.
  void touch(const Use& use, const Report& report);
  /// From here on it counts as a store that the thread made at `time`.
  void land(Copy copy, std::uint32_t thread, std::uint32_t time);

 private:
  struct Cell;
  struct StrongCell;
  struct Repeat;
  struct Read;
  class Check;

  /// Those of one cell that have stored the same value as its writer.
  using Repeats = std::map<const Cell*, std::vector<Repeat>>;
  Repeats& repeats();
  void add_repeat(const Cell& cell, const Repeat& repeat);

  /// Most stretches between barriers only read, so reads reach their cells only if a write follows.
  bool defer(const Use& use);
  void note_deferred();

  Causality& causality_;
  std::vector<std::byte> bytes_;
  int grain_shift_;
  // One layer for each strength, so that an atomic does not hide the store before it. The last two
  // are empty until they are used.
  std::vector<Cell> cells_;
  std::vector<Cell> volatile_cells_;
  std::vector<StrongCell> strong_cells_;
  std::uint32_t marked_time_ = 0;   ///< Of the latest access that was not weak.
  std::uint32_t written_time_ = 0;  ///< Of the latest write.
  std::vector<Read> deferred_;
  std::vector<Read> known_written_;
  Repeats repeats_;
  std::uint32_t repeats_time_ = 0;
};

}  // namespace ktsim::ptx
