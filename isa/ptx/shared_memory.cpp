// Keeps the last writer and two readers of each cell, and holds each access against them.
#include "isa/ptx/shared_memory.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "isa/ptx/limits.h"

namespace ktsim::ptx {
namespace {

/// The time of a copy that nothing has waited for.
constexpr std::uint32_t kInFlight = UINT32_MAX;
constexpr std::size_t kMaxRepeats = 64;
constexpr std::size_t kMaxDeferred = 1 << 12;
constexpr std::size_t kKnownReads = 251;

/// Who made an access, and when.
class Touch {
 public:
  Touch() = default;
  explicit Touch(std::uint32_t time, std::size_t statement = 0, std::uint32_t thread = 0)
      : bits_(std::uint64_t{time} << 32 | (statement * kMaxBlockThreads + thread)) {}

  [[nodiscard]] std::uint32_t time() const { return bits_ >> 32; }
  [[nodiscard]] std::size_t statement() const { return bits_ % kIsStale / kMaxBlockThreads; }
  [[nodiscard]] std::uint32_t thread() const { return bits_ % kMaxBlockThreads; }
  [[nodiscard]] int lane() const { return static_cast<int>(thread() % kWarpSize); }
  [[nodiscard]] int warp() const { return static_cast<int>(thread() / kWarpSize); }
  /// Of a warp's first thread.
  [[nodiscard]] Touch in_lane(int lane) const {
    Touch touch = *this;
    touch.bits_ += lane;
    return touch;
  }
  /// Of a read: the value that it saw is gone.
  [[nodiscard]] bool is_stale() const { return (bits_ & kIsStale) != 0; }
  void make_stale() { bits_ |= kIsStale; }

  friend bool operator==(Touch, Touch) = default;

 private:
  static constexpr std::uint64_t kIsStale = 1U << 31;
  static_assert(kMaxStatements * kMaxBlockThreads <= kIsStale);
  std::uint64_t bits_ = 0;
};

/// Two are enough between barriers: a later access is by at most one of them.
struct Touches {
  Touch latest;
  Touch other;  ///< By another warp, or else by another thread.

  void note(Touch now, std::uint32_t block_time) {
    const bool keeps_other = other.time() >= block_time && other.warp() != now.warp();
    if (latest.thread() != now.thread() && !keeps_other) other = latest;
    latest = now;
  }
};

}  // namespace

struct SharedMemory::Cell {
  Touch write;
  Touches reads;

  [[nodiscard]] bool is_written() const { return write.time() != 0; }
  void define() {
    if (!is_written()) write = Touch(Causality::kLongAgo);
  }
};

struct SharedMemory::StrongCell {
  Touches writes;
  Touches reads;
};

struct SharedMemory::Repeat {
  explicit Repeat(Touch write)
      : first(write.in_lane(-write.lane())), lanes(LaneSet{1} << write.lane()) {}

  Touch first;  ///< Of the warp's lane 0.
  LaneSet lanes;
};

struct SharedMemory::Read {
  std::array<std::uint32_t, kWarpSize> addresses;
  LaneSet lanes = 0;
  int cells = 0;  ///< For each lane.
  Touch first;
};

/// One lane's access of one cell, where that is not as a barrier left it.
class SharedMemory::Check {
 public:
  Check(SharedMemory& memory, const Use& use, const Report& report, std::size_t index, Touch now)
      : memory_(memory), use_(use), report_(report), index_(index), now_(now) {}

  [[gnu::noinline]] void run() {
    Cell& weak = memory_.cells_[index_];
    if (use_.reads && !weak.is_written()) report_(now_.lane(), std::nullopt);
    hold_against(weak, use_.strength == Strength::kWeak);
    if (memory_.marked_time_ < since_) return;
    if (use_.writes && use_.strength != Strength::kWeak) weak.define();
    if (use_.strength == Strength::kStrong) return note_strong();
    if (!memory_.strong_cells_.empty() && use_.strength == Strength::kWeak) {
      const StrongCell& strong = memory_.strong_cells_[index_];
      for (const Touch write : {strong.writes.latest, strong.writes.other})
        expect_after(write, Rival::Kind::kWrite);
      if (use_.writes) expect_after(strong.reads, false);
    }
    are_both_volatile_ = use_.strength == Strength::kVolatile;
    if (!memory_.volatile_cells_.empty())
      hold_against(memory_.volatile_cells_[index_], are_both_volatile_);
  }

 private:
  void note_strong() {
    StrongCell& cell = memory_.strong_cells_[index_];
    const Touch flag =
        memory_.volatile_cells_.empty() ? Touch() : memory_.volatile_cells_[index_].write;
    for (const Touch write : {cell.writes.latest, flag}) {
      if (use_.reads && write.time() >= since_ &&
          !memory_.causality_.has_observed(use_.warp, write.warp(), write.time()))
        memory_.causality_.observe(use_.warp, write.warp(), write.time());
    }
    (use_.writes ? cell.writes : cell.reads).note(now_, since_);
  }

  void hold_against(Cell& cell, bool is_own_layer) {
    if (!use_.writes) {
      if (!is_after(cell.write)) {
        bool has_seen = false;
        for_each_repeat(cell, [&](Touch write) { has_seen = has_seen || is_after(write); });
        if (!has_seen) expect_after(cell.write, Rival::Kind::kWrite);
      }
      if (is_own_layer) cell.reads.note(now_, since_);
      return;
    }
    if (cell.write.time() >= since_ && repeats(cell.write)) {
      expect_after(cell.reads, true);
      if (is_own_layer && !use_.is_in_flight && cell.write != now_)
        memory_.add_repeat(cell, Repeat(now_));
      return;
    }
    bool is_sound = expect_after(cell.write, Rival::Kind::kWrite);
    for_each_repeat(cell, [&](Touch write) {
      is_sound = is_sound && expect_after(write, Rival::Kind::kWrite);
    });
    expect_after(cell.reads, false);
    if (!is_own_layer) return;
    memory_.repeats().erase(&cell);
    cell.write = now_;
    cell.reads.latest.make_stale();
    cell.reads.other.make_stale();
  }

  /// Whether this lane stores what `write` did.
  [[nodiscard]] bool repeats(Touch write) const {
    if (use_.stored == nullptr) return false;
    const std::uint32_t address = use_.addresses[now_.lane()];
    const std::size_t start = index_ << memory_.grain_shift_;
    std::array<std::byte, 64> own;
    std::array<std::byte, 64> other;
    (*use_.stored)(now_.lane(), own.data());
    const std::byte* there = &memory_.bytes_[start];
    // A lower lane of this very store has not reached memory yet.
    if (write.lane() < now_.lane() && write.in_lane(now_.lane() - write.lane()) == now_ &&
        (use_.lanes >> write.lane() & 1) != 0 && use_.addresses[write.lane()] == address) {
      (*use_.stored)(write.lane(), other.data());
      there = &other[start - address];
    }
    return std::memcmp(&own[start - address], there, std::size_t{1} << memory_.grain_shift_) == 0;
  }

  template <class Visit>
  void for_each_repeat(const Cell& cell, Visit visit) {
    const auto found = memory_.repeats().find(&cell);
    if (found == memory_.repeats_.end()) return;
    for (const Repeat& repeat : found->second)
      for_each_lane(repeat.lanes, [&](int lane) { visit(repeat.first.in_lane(lane)); });
  }

  [[nodiscard]] bool is_after(Touch earlier) const {
    if (earlier.time() < since_) return true;
    const Causality& causality = memory_.causality_;
    return earlier.time() != kInFlight &&
           (causality.is_ordered(earlier.thread(), earlier.time(), now_.thread()) ||
            (are_both_volatile_ &&
             causality.has_observed(use_.warp, earlier.warp(), earlier.time())));
  }

  bool expect_after(Touch earlier, Rival::Kind kind) const {
    if (is_after(earlier)) return true;
    report_(now_.lane(), Rival{earlier.thread(), earlier.statement(),
                               earlier.time() == kInFlight ? Rival::Kind::kCopy : kind,
                               are_both_volatile_ && earlier.warp() == use_.warp});
    return false;
  }

  void expect_after(const Touches& reads, bool only_stale) const {
    for (const Touch read : {reads.latest, reads.other}) {
      if (read.warp() == use_.warp && read.time() < memory_.causality_.meeting_time(use_.warp))
        continue;
      if (!only_stale || read.is_stale()) expect_after(read, Rival::Kind::kRead);
    }
  }

  SharedMemory& memory_;
  const Use& use_;
  const Report& report_;
  std::size_t index_;
  Touch now_;
  std::uint32_t since_ = memory_.causality_.block_time();
  bool are_both_volatile_ = false;
};

SharedMemory::SharedMemory(std::uint64_t size, int grain, Causality& causality)
    : causality_(causality),
      bytes_(size),
      grain_shift_(std::countr_zero(static_cast<unsigned>(grain))),
      cells_((size >> grain_shift_) + 1),
      known_written_(size == 0 ? 0 : kKnownReads) {}

SharedMemory::~SharedMemory() = default;

void SharedMemory::reset() {
  std::ranges::fill(bytes_, std::byte{});
  std::ranges::fill(cells_, Cell{});
  volatile_cells_.clear();
  strong_cells_.clear();
  deferred_.clear();
  for (Read& known : known_written_) known.lanes = 0;
  marked_time_ = written_time_ = repeats_time_ = 0;
}

void SharedMemory::define(std::uint64_t address, std::uint64_t size) {
  for (std::uint64_t at = address; at < address + size; ++at) cells_[at >> grain_shift_].define();
}

SharedMemory::Repeats& SharedMemory::repeats() {
  if (repeats_time_ != causality_.block_time()) repeats_.clear();
  repeats_time_ = causality_.block_time();
  return repeats_;
}

void SharedMemory::add_repeat(const Cell& cell, const Repeat& repeat) {
  std::vector<Repeat>& all = repeats()[&cell];
  if (!all.empty() && all.back().first == repeat.first) {
    all.back().lanes |= repeat.lanes;
    return;
  }
  if (all.size() == kMaxRepeats) all.erase(all.begin());
  all.push_back(repeat);
}

void SharedMemory::land(Copy copy, std::uint32_t thread, std::uint32_t time) {
  const Touch flying(kInFlight, copy.statement, thread);
  const Touch landed(time, copy.statement, thread);
  for (Cell& cell :
       std::span(cells_).subspan(copy.address >> grain_shift_, copy.bytes >> grain_shift_)) {
    if (cell.write == flying) {
      cell.write = landed;
    } else if (cell.write.time() >= causality_.block_time()) {
      add_repeat(cell, Repeat(landed));
    }
  }
}

bool SharedMemory::defer(const Use& use) {
  const std::uint32_t since = causality_.block_time();
  if (!deferred_.empty() && deferred_.front().first.time() < since) deferred_.clear();
  if (use.writes || use.strength != Strength::kWeak ||
      std::max(written_time_, marked_time_) >= since || deferred_.size() == kMaxDeferred)
    return false;
  const int count = std::max(use.bytes >> grain_shift_, 1);
  // What is written stays so, and a loop mostly reads the same places again.
  Read& known = known_written_[(use.statement * kWarpSize + use.warp) % kKnownReads];
  if (known.lanes != use.lanes || known.cells != count || known.addresses != use.addresses) {
    bool is_written = true;
    for_each_lane(use.lanes, [&](int lane) {
      for (const Cell& cell : std::span(cells_).subspan(use.addresses[lane] >> grain_shift_, count))
        is_written &= cell.is_written();
    });
    if (!is_written) return false;
    known = {use.addresses, use.lanes, count, {}};
  }
  deferred_.push_back({use.addresses, use.lanes, count,
                       Touch(causality_.now(), use.statement, use.warp * kWarpSize)});
  return true;
}

void SharedMemory::note_deferred() {
  for (const Read& read : deferred_) {
    for_each_lane(read.lanes, [&](int lane) {
      for (Cell& cell : std::span(cells_).subspan(read.addresses[lane] >> grain_shift_, read.cells))
        cell.reads.note(read.first.in_lane(lane), causality_.block_time());
    });
  }
  deferred_.clear();
}

void SharedMemory::touch(const Use& use, const Report& report) {
  if (defer(use)) return;
  note_deferred();
  if (use.writes)
    written_time_ = std::max(written_time_, use.is_in_flight ? kInFlight : causality_.now());
  const auto for_each_cell = [&](auto visit) {
    const int count = std::max(use.bytes >> grain_shift_, 1);
    const Touch first(use.is_in_flight ? kInFlight : causality_.now(), use.statement,
                      use.warp * kWarpSize);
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
    Check(*this, use, report, &cell - cells_.data(), now).run();
  };
  if (use.strength != Strength::kWeak) marked_time_ = causality_.now();
  if (use.strength == Strength::kVolatile) volatile_cells_.resize(cells_.size());
  if (use.strength == Strength::kStrong) strong_cells_.resize(cells_.size());
  const std::uint32_t since = causality_.block_time();
  if (marked_time_ >= since) {
    for_each_cell(check);
    // Whoever sees this write has seen nothing that follows it.
    if (use.writes && use.strength != Strength::kWeak) causality_.tick();
  } else if (use.writes) {
    for_each_cell([&, since](Cell& cell, Touch now) {
      if (cell.write.time() >= since || cell.reads.latest.time() >= since) return check(cell, now);
      cell.write = now;
    });
  } else {
    for_each_cell([&, since](Cell& cell, Touch now) {
      if (cell.write.time() >= since || !cell.is_written()) return check(cell, now);
      cell.reads.note(now, since);
    });
  }
}

}  // namespace ktsim::ptx
