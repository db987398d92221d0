// Runs each warp until it has to wait, and opens the barriers that all have come to.
#include "isa/ptx/block.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "isa/numerics/standard_rounding.h"
#include "isa/ptx/special_registers.h"

namespace ktsim::ptx {
namespace {

constexpr std::int64_t kStatementsBetweenChecks = 1 << 14;
/// A warp polls a hundred times a turn. Fewer would cut off a kernel that gives up by itself.
constexpr int kTurnsOfPollingAlone = 1000;
/// How often a block reads the same global words again before others get to run: at first, since
/// it may only be slow, and once it is known to wait.
constexpr int kPollsBeforeFirstWait = 5000;
constexpr int kPollsBeforeWait = 64;
constexpr std::size_t kMaxPolledAddresses = 1 << 16;

std::uint64_t shared_bytes(const Grid& grid) {
  return grid.kernel.uses_reserved_shared
             ? reserved_shared_start(grid.kernel, grid.launch) + kReservedSharedBytes
             : own_shared_bytes(grid.kernel, grid.launch);
}

}  // namespace

Block::Block(const Grid& grid, Tally& tally, std::function<void()> check)
    : grid_(grid),
      check_(std::move(check)),
      causality_((grid.launch.block.volume() + kWarpSize - 1) / kWarpSize),
      shared_(shared_bytes(grid), grid.kernel.shared_grain, causality_),
      tally_(tally) {
  for (std::uint64_t first = 0; first < grid.launch.block.volume(); first += kWarpSize)
    warps_.emplace_back(*this, static_cast<int>(first / kWarpSize));
  tally_.banks.resize(grid.kernel.statements);
}

void Block::start(Dim3 id, std::uint64_t number) {
  id_ = id;
  number_ = number;
  spent_ = 0;
  next_check_ = kStatementsBetweenChecks;
  is_known_to_wait_ = grid_.kernel.is_cooperative;
  ++tally_.blocks;
  causality_.reset();
  shared_.reset();
  if (grid_.kernel.uses_reserved_shared)
    shared_.define(reserved_shared_start(grid_.kernel, grid_.launch), kReservedSharedBytes);
  copies_.reset();
  barriers_.clear();
  note_progress();
  for (Warp& warp : warps_) warp.start();
}

bool Block::run() {
  const StandardRounding rounding;
  check_();
  repeated_polls_ = 0;
  int idle_turns = 0;
  for (bool has_moved = true; has_moved && idle_turns < kTurnsOfPollingAlone;) {
    if (repeated_polls_ >= (is_known_to_wait_ ? kPollsBeforeWait : kPollsBeforeFirstWait)) {
      is_known_to_wait_ = true;
      const auto waiter = std::ranges::max_element(warps_, {}, [](const Warp& warp) {
        return warp.live() != 0 ? warp.statements_run() : -1;
      });
      if (waiter->live() == 0) break;
      if (tally_.statements - tally_.last_progress > grid_.options.statement_limit)
        waiter->report_endless_wait();
      return false;
    }
    has_moved = false;
    turn_ = {};
    for (Warp& warp : warps_) {
      if (!warp.run()) continue;
      has_moved = true;
      note_arrival(warp);
      open_barriers();
    }
    idle_turns = turn_.has_polled && !turn_.has_worked ? idle_turns + 1 : 0;
  }
  for (Warp& warp : warps_) {
    if (warp.live() != 0) warp.report_deadlock();
  }
  note_progress();
  return true;
}

void Block::note_poll(std::uint64_t address) {
  if (polled_.size() == kMaxPolledAddresses) polled_.clear();
  if (!polled_.insert(address).second) ++repeated_polls_;
}

void Block::note_progress() {
  tally_.last_progress = tally_.statements;
  polled_.clear();
  repeated_polls_ = 0;
}

void Block::print(std::string_view text) {
  if (tally_.output_bytes > kMaxOutputBytes || text.empty()) return;
  if (tally_.output.empty() || tally_.output.back().first != number_)
    tally_.output.emplace_back(number_, "");
  tally_.output.back().second += text;
  tally_.output_bytes += text.size();
}

void Block::note_arrival(Warp& warp) {
  const std::optional<Warp::Arrival> arrival = warp.arrival();
  if (!arrival) return;
  Barrier& barrier = barriers_[arrival->barrier];
  barrier.wanted = arrival->threads;
  barrier.arrived += kWarpSize;
  barrier.threads += std::popcount(warp.live());
  barrier.votes += std::popcount(arrival->votes);
  if (arrival->threads != 0) causality_.release({warp.index(), warp.live()}, barrier.clock);
  if (arrival->waits) {
    barrier.waiting.push_back(&warp);
  } else {
    warp.release(0, 0);
  }
}

void Block::open_barriers() {
  if (barriers_.empty()) return;
  // A warp that has ended counts as having come to a barrier of the whole block.
  const auto live =
      std::ranges::count_if(warps_, [](const Warp& warp) { return warp.live() != 0; });
  std::erase_if(barriers_, [&](const auto& entry) {
    const auto& [number, barrier] = entry;
    if (barrier.arrived < (barrier.wanted != 0 ? barrier.wanted : live * kWarpSize)) return false;
    if (barrier.wanted == 0 || barrier.waiting.size() == warps_.size()) {
      causality_.synchronise();
    } else {
      for (const Warp* warp : barrier.waiting)
        causality_.acquire({warp->index(), warp->live()}, barrier.clock);
    }
    turn_.has_worked = true;
    if (number < kFirstReplacement) {
      for (Warp* warp : barrier.waiting) warp->release(barrier.threads, barrier.votes);
      return true;
    }
    const Grid::Watchers& watchers = grid_.watchers[number - kFirstReplacement];
    for (Warp* warp : barrier.waiting) warp->skip_to(watchers.after_replacement);
    watchers.replacement->run(*this);
    return true;
  });
}

std::span<std::byte> Block::memory(Space space, std::uint64_t address, std::uint64_t size) {
  if (space == Space::kShared) address += base_of(Window::kShared);
  const GlobalMemory::Region own{base_of(Window::kShared), shared_.bytes(), {}};
  const GlobalMemory::Region* region =
      window_of(address) == Window::kShared ? &own : grid_.memory.region_near(address);
  if (region == nullptr || space == Space::kLocal || !region->holds(address, size)) {
    throw InputError(fmt::format("{} memory has no {} bytes at {:#x}", to_string(space), size,
                                 space == Space::kShared ? address - own.base : address));
  }
  // The caller may be about to write them.
  if (region == &own) shared_.define(address - own.base, size);
  if (!region->is_set.empty())
    std::ranges::fill(region->is_set.subspan(address - region->base, size), 1);
  return region->bytes.subspan(address - region->base, size);
}

Finding Block::finding(Finding::Kind kind, const Statement& statement, int thread,
                       std::string message) const {
  return {kind,
          statement.line,
          statement.text,
          id_,
          grid_.launch.block.point(thread),
          std::move(message),
          1,
          grid_.kernel.source_of(statement)};
}

void Block::note(Finding::Kind kind, const Statement& statement, int thread,
                 const std::function<std::string()>& message) {
  const auto [entry, is_new] = tally_.findings.try_emplace({statement.number, kind});
  if (is_new) {
    entry->second = {number_, finding(kind, statement, thread, message())};
  } else {
    ++entry->second.second.count;
  }
}

bool Block::spend(std::int64_t statements) {
  tally_.statements += statements;
  if ((spent_ += statements) >= next_check_) {
    next_check_ = spent_ + kStatementsBetweenChecks;
    check_();
  }
  return spent_ <= grid_.options.statement_limit;
}

}  // namespace ktsim::ptx
