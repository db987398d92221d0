// Counts wavefronts, and keeps the last writer and two readers of each cell.
#include "isa/ptx/shared_memory.h"

#include <algorithm>
#include <span>

#include "isa/ptx/limits.h"

namespace ktsim::ptx {
namespace {

/// The most different words in one bank. An aligned lane of several words meets others in all of
/// its banks or in none, so its first word stands for it.
int wavefronts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet group) {
  std::uint32_t banks = 0;
  for_each_hot_lane(group, [&](int lane) { banks |= 1U << bank_of(addresses[lane]); });
  if (banks == kWholeWarp || std::popcount(banks) == std::popcount(group)) return 1;

  std::array<std::array<std::uint32_t, kWarpSize>, kBanks> words;
  std::array<int, kBanks> counts{};
  for_each_lane(group, [&](int lane) {
    const std::uint32_t word = addresses[lane] / kBankBytes;
    auto& seen = words[word % kBanks];
    int& count = counts[word % kBanks];
    if (std::find(seen.begin(), seen.begin() + count, word) == seen.begin() + count)
      seen[count++] = word;
  });
  return std::ranges::max(counts);
}

/// The time of a write that is older than every block's start. At 0 there has been no access.
constexpr std::uint32_t kLongAgo = 1;

/// Who made an access, and when.
class Touch {
 public:
  Touch() = default;
  explicit Touch(std::uint32_t time, std::size_t statement = 0, std::uint32_t thread = 0)
      : bits_(std::uint64_t{time} << 32 | (statement * kMaxBlockThreads + thread)) {}

  [[nodiscard]] std::uint32_t time() const { return bits_ >> 32; }
  [[nodiscard]] std::size_t statement() const { return (bits_ & UINT32_MAX) / kMaxBlockThreads; }
  [[nodiscard]] std::uint32_t thread() const { return bits_ % kMaxBlockThreads; }
  [[nodiscard]] int lane() const { return static_cast<int>(thread() % kWarpSize); }
  [[nodiscard]] int warp() const { return static_cast<int>(thread() / kWarpSize); }
  /// Of a warp's first thread.
  [[nodiscard]] Touch in_lane(int lane) const {
    Touch touch = *this;
    touch.bits_ += lane;
    return touch;
  }

 private:
  static_assert(kMaxStatements * kMaxBlockThreads - 1 <= UINT32_MAX);
  std::uint64_t bits_ = 0;
};

}  // namespace

int bank_conflicts(const std::array<std::uint32_t, kWarpSize>& addresses, LaneSet lanes,
                   int bytes) {
  const int size = kWarpSize * kBankBytes / std::max(bytes, kBankBytes);
  int conflicts = 0;
  for (int first = 0; first < kWarpSize; first += size)
    conflicts += wavefronts(addresses, lanes & kWholeWarp >> (kWarpSize - size) << first) - 1;
  return conflicts;
}

/// Two readers are enough: a writer is at most one of them.
struct SharedMemory::Cell {
  Touch write;
  Touch latest_read;
  Touch other_read;  ///< By another warp, or else by another thread.

  [[nodiscard]] bool is_written() const { return write.time() != 0; }
  void define() {
    if (!is_written()) write = Touch(kLongAgo);
  }
  void note_read(Touch now, std::uint32_t block_time) {
    const bool keeps_other = other_read.time() >= block_time && other_read.warp() != now.warp();
    if (latest_read.thread() != now.thread() && !keeps_other) other_read = latest_read;
    latest_read = now;
  }

  /// Out of line, since most accesses find the cell as a barrier left it.
  [[gnu::noinline]] void check(const SharedMemory& memory, const Use& use, int lane,
                               const Report& report) const {
    if (use.reads && !is_written()) report(lane, std::nullopt);
    if (use.statement.polls) return;
    const auto check_against = [&](Touch earlier, bool wrote) {
      if (earlier.time() < memory.block_time_) return;
      const bool is_ordered =
          earlier.warp() == use.warp &&
          (earlier.lane() == lane || earlier.time() < memory.warp_times_[use.warp] ||
           (wrote && earlier.statement() == use.statement.number));
      if (!is_ordered) report(lane, Rival{earlier.thread(), earlier.statement(), wrote});
    };
    check_against(write, true);
    if (!use.writes) return;
    check_against(latest_read, false);
    check_against(other_read, false);
  }
};

SharedMemory::SharedMemory(std::uint64_t size, int grain)
    : bytes_(size),
      grain_shift_(std::countr_zero(static_cast<unsigned>(grain))),
      cells_((size >> grain_shift_) + 1) {}

SharedMemory::~SharedMemory() = default;

void SharedMemory::reset() {
  std::ranges::fill(bytes_, std::byte{});
  std::ranges::fill(cells_, Cell{});
  time_ = block_time_ = kLongAgo + 1;
  warp_times_ = {};
}

void SharedMemory::define(std::uint64_t address, std::uint64_t size) {
  for (std::uint64_t at = address; at < address + size; ++at) cells_[at >> grain_shift_].define();
}

void SharedMemory::touch(const Use& use, const Report& report) {
  const auto for_each_cell = [&](auto visit) {
    const int count = std::max(use.bytes >> grain_shift_, 1);
    const Touch first(time_, use.statement.number, use.warp * kWarpSize);
    // Copies, which the compiler need not load again after each cell.
    const auto first_cell = [cells = cells_.data(), shift = grain_shift_,
                             addresses = use.addresses.data()](int lane) {
      return cells + (addresses[lane] >> shift);
    };
    if (count == 1) {
      for_each_hot_lane(use.lanes,
                        [&](int lane) { visit(*first_cell(lane), first.in_lane(lane)); });
      return;
    }
    for_each_lane(use.lanes, [&](int lane) {
      for (Cell& cell : std::span(first_cell(lane), count)) visit(cell, first.in_lane(lane));
    });
  };
  const auto check = [&](const Cell& cell, Touch now) {
    cell.check(*this, use, now.lane(), report);
  };
  if (use.statement.polls) {
    for_each_cell([&](Cell& cell, Touch now) {
      check(cell, now);
      if (use.writes) cell.define();
    });
  } else if (use.writes) {
    for_each_cell([&, since = block_time_](Cell& cell, Touch now) {
      if (cell.write.time() >= since || cell.latest_read.time() >= since) check(cell, now);
      cell.write = now;
    });
  } else {
    for_each_cell([&, since = block_time_](Cell& cell, Touch now) {
      if (cell.write.time() >= since || !cell.is_written()) check(cell, now);
      cell.note_read(now, since);
    });
  }
}

}  // namespace ktsim::ptx
