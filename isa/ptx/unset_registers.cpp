// Looks for a path from the entry to each read, and then follows the lanes of those as they run.
#include "isa/ptx/unset_registers.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/ptx/warp.h"

namespace ktsim::ptx {
namespace {

using Indices = std::vector<std::size_t>;

/// Past so many steps, every register that is left is followed.
constexpr std::int64_t kSearchSteps = 20'000'000;

std::size_t index_of(Row row) { return static_cast<std::size_t>(row); }

class Paths {
 public:
  explicit Paths(const Function& function) : writers_(function.rows), readers_(function.rows) {
    const std::vector<Statement>& statements = function.statements;
    Indices block_of{0};
    for (const Statement& statement : statements)
      block_of.push_back(block_of.back() + (statement.ends_block ? 1 : 0));
    before_.resize(block_of.back() + 1);
    for (std::size_t index = 0; index < statements.size(); ++index) {
      const Statement& statement = statements[index];
      const std::size_t block = block_of[index];
      for (const std::size_t target : statement.branches)
        before_[block_of[target]].push_back(block);
      if (statement.ends_block && (statement.falls_through || statement.guard))
        before_[block + 1].push_back(block);
      if (statement.guard) read(statement.guard->row, block);
      for (const Row row : statement.reads) read(row, block);
      for (const Row row : statement.targets) {
        if (!statement.guard) writers_[index_of(row)].push_back(block);
      }
    }
    seen_.resize(before_.size(), SIZE_MAX);
  }

  bool may_be_unset(std::size_t row) {
    Indices open = readers_[row];
    // No path goes back through a block that writes it.
    for (const std::size_t block : writers_[row]) seen_[block] = row;
    while (!open.empty()) {
      const std::size_t block = open.back();
      open.pop_back();
      if (block == 0 || (steps_ += std::ssize(before_[block])) > kSearchSteps) return true;
      for (const std::size_t earlier : before_[block]) {
        if (std::exchange(seen_[earlier], row) != row) open.push_back(earlier);
      }
    }
    return false;
  }

 private:
  void read(Row row, std::size_t block) {
    const Indices& writers = writers_[index_of(row)];
    if (writers.empty() || writers.back() != block) readers_[index_of(row)].push_back(block);
  }

  std::vector<Indices> before_;
  // By row: the blocks that surely write it, and those that read it first.
  std::vector<Indices> writers_;
  std::vector<Indices> readers_;
  Indices seen_;
  std::int64_t steps_ = 0;
};

void mark_statements(Function& function) {
  std::vector<std::vector<Statement*>> users(function.rows);
  for (Statement& statement : function.statements) {
    for (const Row row : statement.values()) users[index_of(row)].push_back(&statement);
  }
  std::vector<bool> is_followed(function.rows);
  for (std::vector<Row> open = function.maybe_unset; !open.empty();) {
    const std::size_t row = index_of(open.back());
    open.pop_back();
    if (is_followed[row]) continue;
    is_followed[row] = true;
    for (const Statement* user : users[row]) {
      if (user->spread != Spread::kStores && user->spread != Spread::kHides)
        open.insert(open.end(), user->targets.begin(), user->targets.end());
    }
  }
  const auto follows = [&](Row row) -> bool { return is_followed[index_of(row)]; };
  for (Statement& statement : function.statements) {
    statement.follows_unset = (statement.guard && follows(statement.guard->row)) ||
                              std::ranges::any_of(statement.reads, follows) ||
                              std::ranges::any_of(statement.targets, follows);
  }
}

}  // namespace

void find_unset_registers(Function& function) {
  std::vector<bool> is_given(function.rows);
  for (const Preset& preset : function.presets) is_given[index_of(preset.row)] = true;
  for (const Slot& parameter : function.parameters) {
    if (parameter.row) is_given[index_of(*parameter.row)] = true;
  }
  Paths paths(function);
  for (std::size_t row = 0; row < function.rows; ++row) {
    if (!is_given[row] && paths.may_be_unset(row))
      function.maybe_unset.push_back(static_cast<Row>(row));
  }
  if (!function.maybe_unset.empty()) mark_statements(function);
}

/// Right code computes with such values in lanes whose results it drops, so only a use is reported.
void Warp::note_unset(Row row, LaneSet lanes, LaneSet errors, std::string_view verb) const {
  const Unset unset = frame_->unset[index_of(row)];
  const auto name_of = [&](Row wanted) -> std::string {
    const auto& registers = function().registers;
    const auto named =
        std::ranges::find(registers, wanted, [](const auto& each) { return each.second.row; });
    return named == registers.end() ? "a register" : named->first.substr(0, named->first.find('@'));
  };
  for_each_lane(lanes & unset.lanes, [&](int lane) {
    const bool is_sure = (unset.surely >> lane & 1) != 0;
    note(is_sure && (errors >> lane & 1) != 0 ? Finding::Kind::kUnsetResult
                                              : Finding::Kind::kUnsetRegister,
         lane, [&] {
           if (unset.origin == row && unset.line == 0)
             return fmt::format("it {} {}, which nothing has set", verb, name_of(row));
           return fmt::format(
               "it {} {}, which {} from {}; nothing had set that{}", verb, name_of(row),
               is_sure ? "comes" : "may come", name_of(unset.origin),
               unset.line == 0 ? "" : fmt::format(" when line {} read it", unset.line));
         });
  });
}

void Warp::set_unset(Row row, Unset unset) {
  Unset& own = frame_->unset[index_of(row)];
  const Unset& told = (unset.lanes & active_) != 0 ? unset : own;
  own = {(own.lanes & ~active_) | (unset.lanes & active_),
         (own.surely & ~active_) | (unset.surely & active_), told.origin, told.line};
}

void Warp::shuffle_unset(Row target, Row source, const std::array<int, kWarpSize>& from) {
  const Unset offered = frame_->unset[index_of(source)];
  Unset taken{0, 0, offered.origin, offered.line};
  // Lanes on other paths have offered other registers.
  for_each_lane(active_, [&](int lane) {
    taken.lanes |= ((offered.lanes & active_) >> from[lane] & 1) << lane;
    taken.surely |= ((offered.surely & active_) >> from[lane] & 1) << lane;
  });
  set_unset(target, taken);
}

/// Local memory and arguments take the unused parts of structures. So does one element of a vector.
void Warp::check_stored(const Statement& statement) {
  LaneSet global = statement.space == Space::kGlobal || statement.opcode == "sust" ? active_ : 0;
  LaneSet local =
      statement.space == Space::kLocal || statement.space == Space::kParameter ? active_ : 0;
  for_each_lane(statement.space == Space::kGeneric && statement.addresses != 0 ? active_ : 0,
                [&](int lane) {
                  const Window window = window_of((*this)[statement.reads.front()][lane]);
                  if (window != Window::kShared)
                    (window == Window::kLocal ? local : global) |= LaneSet{1} << lane;
                });
  LaneSet whole = active_;
  for (const Row row : statement.values()) whole &= frame_->unset[index_of(row)].lanes;
  for (const Row row : statement.values()) {
    const bool is_computed = frame_->unset[index_of(row)].line != 0;
    note_unset(row, active_ & ~local, is_computed ? global : global & whole, "stores");
  }
}

void Warp::follow_unset(const Statement& statement) {
  if (statement.guard) note_unset(statement.guard->row, path_.lanes, 0, "is steered by");
  for (std::size_t index = 0; index < statement.addresses && statement.spread != Spread::kHides;
       ++index)
    note_unset(statement.reads[index], active_, active_, "takes its address from");
  const std::span<const Row> values = statement.values();
  Unset result;
  const auto add = [&](Row row, LaneSet lanes, bool is_sure) {
    const Unset& own = frame_->unset[index_of(row)];
    if ((own.lanes & lanes & active_) == 0) return;
    result = {result.lanes | (own.lanes & lanes),
              result.surely | (is_sure ? own.surely & lanes : 0), own.origin, own.line};
  };
  std::span<const Row> targets = statement.targets;
  switch (statement.spread) {
    case Spread::kExact:
    case Spread::kDoubtful:
      for (const Row row : values) add(row, kWholeWarp, statement.spread == Spread::kExact);
      if (result.line == 0) result.line = statement.line;
      break;
    case Spread::kPacks: {
      LaneSet whole = kWholeWarp;
      for (const Row row : values) whole &= frame_->unset[index_of(row)].lanes;
      for (const Row row : values) add(row, whole, true);
      break;
    }
    case Spread::kSelects:
      add(values[0], holds({values[2]}), true);
      add(values[1], holds({values[2], true}), true);
      add(values[2], kWholeWarp, false);
      break;
    case Spread::kShuffles: targets = targets.subspan(1); break;
    case Spread::kStores: check_stored(statement); break;
    case Spread::kHides: break;
  }
  for (const Row row : targets) set_unset(row, result);
}

}  // namespace ktsim::ptx
