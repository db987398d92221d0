// Which lanes of a warp run next, and where they go afterwards.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/ptx/block.h"

namespace ktsim::ptx {
namespace {

/// Lanes that have polled this often in a loop let the others, and other warps, have a turn.
constexpr int kPollsBeforeYielding = 100;

}  // namespace

void Warp::start() {
  const std::uint64_t threads =
      launch().block.volume() - static_cast<std::uint64_t>(index_) * kWarpSize;
  live_ = threads >= kWarpSize ? kWholeWarp : (LaneSet{1} << threads) - 1;
  statements_run_ = 0;
  const Function& entry = block_.grid().kernel.functions.front();
  statement_ = &entry.statements.front();
  path_ = {};
  paths_.clear();
  paths_.push_back({live_, new_frame(entry, nullptr, live_), 0, statement_->rank});
  select(paths_.front());
}

bool Warp::run() {
  for (Path& path : paths_) {
    if (path.state == Path::State::kYielded) path.state = Path::State::kReady;
  }
  bool has_run = false;
  for (; pick() || (wake() && pick()); has_run = true) run_path();
  return has_run;
}

bool Warp::pick() {
  // A callee runs to its end before the lanes that have returned from it go on.
  const auto order = [](const Path& path) {
    return std::tuple(path.state != Path::State::kReady, ~path.frame->depth, path.rank);
  };
  const auto best = std::ranges::min_element(paths_, {}, order);
  if (best == paths_.end() || best->state != Path::State::kReady) return false;
  path_ = std::move(*best);
  paths_.erase(best);
  std::erase_if(paths_, [&](const Path& other) {
    const bool joins = other.frame == path_.frame && other.next == path_.next &&
                       other.offers == path_.offers &&
                       (other.state == Path::State::kGathering ||
                        (other.state == Path::State::kReady && other.rank == path_.rank));
    if (joins) path_.lanes |= other.lanes;
    return joins;
  });
  select(path_);
  return true;
}

/// Lanes that wait for others go on if those have ended, or wait at a statement of the same kind.
bool Warp::wake() {
  bool has_woken = false;
  for (Path& path : paths_) {
    if (path.state != Path::State::kGathering) continue;
    select(path);
    if ((members_of(path.statement()) & ~path.lanes) == 0) {
      path.state = Path::State::kReady;
      has_woken = true;
    } else if (meet(path)) {
      has_woken = true;
    }
  }
  return has_woken;
}

bool Warp::meet(const Path& first) {
  const Statement& statement = first.statement();
  // The matrix instructions have to be one and the same.
  if (!statement.offer && statement.opcode != "bar") return false;
  std::vector<Path*> group;
  Offers all;
  LaneSet met = 0;
  for (LaneSet missing = first.lanes; missing != 0; missing &= ~met) {
    const auto path = std::ranges::find_if(
        paths_, [&](const Path& other) { return (other.lanes & missing) != 0; });
    if (path->state != Path::State::kGathering || path->statement().opcode != statement.opcode)
      return false;
    const Statement& own = path->statement();
    group.push_back(&*path);
    select(*path);
    met |= path->lanes;
    missing |= members_of(own);
    if (!own.offer) continue;
    if (own.guard) active_ &= holds(*own.guard);
    const Offers offered = offers_at(own);
    all.lanes |= offered.lanes;
    for_each_lane(path->lanes, [&](int lane) { all.values[lane] = offered.values[lane]; });
  }
  const auto shared = std::make_shared<const Offers>(all);
  if (!statement.offer) block_.causality().synchronise({index_, met}, live_);
  for (Path* path : group) {
    path->state = Path::State::kReady;
    if (statement.offer) {
      path->offers = shared;
    } else {
      move(*path, path->next + 1);
    }
  }
  return true;
}

Warp::Offers Warp::offers() {
  const Offers all = path_.offers ? *path_.offers : offers_at(*statement_);
  block_.causality().meet({index_, all.lanes}, live_);
  return all;
}

Warp::Offers Warp::offers_at(const Statement& statement) {
  Offers offered{active_, (*this)[statement.offer->row]};
  if (statement.offer->negated) {
    for (std::uint64_t& value : offered.values) value = ~value;
  }
  return offered;
}

void Warp::select(const Path& path) {
  frame_ = path.frame.get();
  rows_ = frame_->rows.data();
  active_ = path.lanes;
}

LaneSet Warp::members_of(const Statement& statement) {
  const Lanes& masks = (*this)[*statement.members];
  std::uint64_t members = 0;
  for_each_lane(statement.guard ? active_ & holds(*statement.guard) : active_,
                [&](int lane) { members |= masks[lane]; });
  return static_cast<LaneSet>(members) & live_;
}

void Warp::run_path() {
  const bool is_watched = !block_.grid().watchers.empty();
  const Statement* statement = &path_.statement();
  const std::int64_t before = statements_run_;
  // A statement that ends a block may release the frame, which hooks still look at.
  const std::shared_ptr<Frame> frame = path_.frame;
  for (bool goes_on = true; goes_on; ++statement) {
    statement_ = statement;
    active_ = path_.lanes;
    if (is_watched && block_.grid().watchers[statement->number].replacement != nullptr) {
      arrive({Block::kFirstReplacement + static_cast<int>(statement->number)});
      break;
    }
    if (statement->members && active_ != live_ && !path_.offers &&
        (members_of(*statement) & ~active_) != 0) {
      path_.state = Path::State::kGathering;
      path_.rank = statement->rank;
      break;
    }
    if (statement->guard) active_ &= holds(*statement->guard);
    if (statement->follows_unset) follow_unset(*statement);
    if (active_ != 0) is_watched ? run_watched(*statement) : statement->action(*this);
    if (statement->members) path_.offers = nullptr;
    ++statements_run_;
    path_.polls += statement->polls ? 1 : 0;
    goes_on = !statement->ends_block;
    if (goes_on) {
      ++path_.next;
    } else if (path_.lanes != 0) {
      move(path_, path_.next + 1);
    }
  }
  const int lane = std::countr_zero(active_ != 0 ? active_ : live_) % kWarpSize;
  if (path_.lanes != 0) paths_.push_back(std::move(path_));
  if (!block_.spend(statements_run_ - before)) {
    fail(Finding::Kind::kStatementLimit, lane,
         fmt::format("the block has run {} statements, which is the limit",
                     options().statement_limit));
  }
}

void Warp::run_watched(const Statement& statement) {
  const std::vector<const Hook*>& hooks = block_.grid().watchers[statement.number].hooks;
  for (const Hook* hook : hooks) {
    if (hook->before) hook->before(*this, statement);
  }
  has_noted_sources_ = false;
  statement.action(*this);
  if (tracks_provenance() && !has_noted_sources_) {
    for (const Row row : statement.targets)
      for_each_lane(active_, [&](int lane) { sources_of(row, lane) = {}; });
  }
  for (const Hook* hook : hooks) {
    if (hook->after) hook->after(*this, statement);
  }
}

void Warp::move(Path& path, std::size_t next) {
  const int from = path.statement().rank;
  path.next = next;
  const Statement& to = path.statement();
  const bool loops = to.rank <= from;
  path.rank = loops ? to.rank_after_loop : to.rank;
  if (loops && path.polls >= kPollsBeforeYielding) {
    path.polls = 0;
    path.state = Path::State::kYielded;
  }
}

Warp::Path& Warp::split(LaneSet lanes) {
  path_.lanes &= ~lanes;
  Path& part = paths_.emplace_back(path_);
  part.lanes = lanes;
  return part;
}

void Warp::branch(LaneSet lanes, std::size_t statement) { move(split(lanes), statement); }

void Warp::end_threads() {
  path_.lanes &= ~active_;
  live_ &= ~active_;
}

void Warp::arrive(const Arrival& arrival) {
  Path& part = split(active_);
  part.state = Path::State::kAtBarrier;
  part.arrival = arrival;
}

std::optional<Warp::Arrival> Warp::arrival() const {
  if (paths_.empty()) return std::nullopt;
  Arrival all = paths_.front().arrival;
  for (const Path& path : paths_) {
    if (path.state != Path::State::kAtBarrier || path.arrival.barrier != all.barrier)
      return std::nullopt;
    all.votes |= path.arrival.votes;
  }
  return all;
}

void Warp::release(std::uint32_t threads, std::uint32_t votes) {
  for (Path& path : paths_) {
    select(path);
    if (path.arrival.reduce != nullptr) {
      Lanes& result = (*this)[path.arrival.result];
      for_each_lane(path.lanes,
                    [&](int lane) { result[lane] = path.arrival.reduce(threads, votes); });
    }
    path.state = Path::State::kReady;
    move(path, path.next + 1);
  }
}

void Warp::skip_to(std::size_t statement) {
  for (Path& path : paths_) {
    path.state = Path::State::kReady;
    path.next = statement;
    path.rank = path.statement().rank;
  }
  select(paths_.front());
  active_ = live_;
}

void Warp::report_deadlock() {
  std::string message = "nothing can go on:";
  for (const Warp& warp : block_.warps()) {
    for (const Path& path : warp.paths_) {
      const Arrival& at = path.arrival;
      message += fmt::format("\nlanes {:#010x} of warp {} wait at line {} for ", path.lanes,
                             warp.index_, path.statement().line);
      message +=
          path.state == Path::State::kGathering    ? "other lanes to reach the same instruction"
          : path.state != Path::State::kAtBarrier  ? "an mbarrier, at which no thread arrives"
          : at.barrier >= Block::kFirstReplacement ? "the whole block to reach the replaced lines"
          : at.threads == 0 ? fmt::format("the whole block at barrier {}", at.barrier)
                            : fmt::format("{} threads at barrier {}", at.threads, at.barrier);
    }
  }
  statement_ = &paths_.front().statement();
  fail(Finding::Kind::kDeadlock, std::countr_zero(paths_.front().lanes), message);
}

void Warp::report_endless_wait() const {
  fail(Finding::Kind::kStatementLimit, std::countr_zero(live_),
       fmt::format(
           "the block waits for a word of global memory, and no block has changed any for {} "
           "statements, which is the limit{}",
           options().statement_limit,
           options().blocks.empty() ? "" : "; it may need a block that was not chosen"));
}

}  // namespace ktsim::ptx
