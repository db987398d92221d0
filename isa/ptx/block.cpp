// Runs each warp until it has to wait, and opens the barriers that all have come to.
#include "isa/ptx/block.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "isa/numerics/standard_rounding.h"

namespace ktsim::ptx {
namespace {

constexpr std::int64_t kStatementsBetweenChecks = 1 << 14;
/// A warp polls a hundred times a turn. Fewer would cut off a kernel that gives up by itself.
constexpr int kTurnsOfPollingAlone = 1000;

std::uint64_t shared_bytes(const Grid& grid) {
  const std::uint64_t dynamic = grid.launch.dynamic_shared_bytes;
  return dynamic == 0 ? grid.kernel.static_shared_bytes
                      : grid.kernel.dynamic_shared_start + dynamic;
}

}  // namespace

Block::Block(const Grid& grid, std::function<void()> check)
    : grid_(grid), check_(std::move(check)), shared_(shared_bytes(grid), grid.kernel.shared_grain) {
  for (std::uint64_t first = 0; first < grid.launch.block.volume(); first += kWarpSize)
    warps_.emplace_back(*this, static_cast<int>(first / kWarpSize));
  tally_.banks.resize(grid.kernel.statements);
}

void Block::run(Dim3 id, std::uint64_t number) {
  const StandardRounding rounding;
  check_();
  id_ = id;
  number_ = number;
  spent_ = 0;
  next_check_ = kStatementsBetweenChecks;
  ++tally_.blocks;
  shared_.reset();
  barriers_.clear();
  for (Warp& warp : warps_) warp.start();
  int idle_turns = 0;
  for (bool has_moved = true; has_moved && idle_turns < kTurnsOfPollingAlone;) {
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
}

void Block::note_arrival(Warp& warp) {
  const std::optional<Warp::Arrival> arrival = warp.arrival();
  if (!arrival) return;
  Barrier& barrier = barriers_[arrival->barrier];
  barrier.wanted = arrival->threads;
  barrier.arrived += kWarpSize;
  barrier.threads += std::popcount(warp.live());
  barrier.votes += std::popcount(arrival->votes);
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
    shared_.synchronise();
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
  return region->bytes.subspan(address - region->base, size);
}

Finding Block::finding(Finding::Kind kind, const Statement& statement, int thread,
                       std::string message) const {
  return {kind,
          statement.line,
          statement.text,
          id_,
          grid_.launch.block.point(thread),
          std::move(message)};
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
