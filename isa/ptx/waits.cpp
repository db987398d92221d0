// Follows registers through short loops, and back from a compare-and-swap.
#include "isa/ptx/waits.h"

#include <algorithm>
#include <set>

namespace ktsim::ptx {
namespace {

/// A loop that waits is short, even with a back-off and without optimisation.
constexpr int kLongestWait = 512;

using Loop = std::span<Statement* const>;

/// Those that may hold another value on each pass: all that the loop writes, but for what it works
/// out from the rest.
std::set<Row> varying_in(Loop loop) {
  std::multiset<Row> varying;
  for (const Statement* statement : loop)
    varying.insert(statement->targets.begin(), statement->targets.end());
  for (const Statement* statement : loop) {
    if (statement->polls ||
        std::ranges::any_of(statement->reads, [&](Row row) { return varying.contains(row); }))
      continue;
    for (const Row row : statement->targets) {
      if (varying.count(row) == 1) varying.erase(row);
    }
  }
  return {varying.begin(), varying.end()};
}

bool steers(Loop loop, const Statement& load) {
  std::set<Row> derived(load.targets.begin(), load.targets.end());
  const auto is_derived = [&](Row row) { return derived.contains(row); };
  // A loop may test the value on its next pass.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Statement* statement : loop) {
      if (!statement->branches.empty() && statement->guard && is_derived(statement->guard->row))
        return true;
      if (std::ranges::any_of(statement->values(), is_derived))
        derived.insert(statement->targets.begin(), statement->targets.end());
    }
  }
  return false;
}

bool is_volatile_load(const Statement* statement) {
  return statement->strength == Strength::kVolatile && !statement->targets.empty();
}

/// `before` are the statements that may stand between the loop and its first look at the flag.
void mark_waits(Loop loop, Loop before) {
  if (std::ranges::none_of(loop, is_volatile_load)) return;
  const std::set<Row> varying = varying_in(loop);
  for (Statement* load : loop) {
    if (!is_volatile_load(load) ||
        (load->addresses != 0 && varying.contains(load->reads.front())) || !steers(loop, *load))
      continue;
    load->strength = Strength::kStrong;
    // A compiler peels the first pass off.
    const std::string_view address = std::string_view(load->text).substr(load->text.find('[') + 1);
    for (Statement* first : before) {
      if (is_volatile_load(first) && first->text.ends_with(address))
        first->strength = Strength::kStrong;
    }
  }
}

void mark_guess(Loop before, Row guess) {
  std::set<Row> copies{guess};
  for (auto each = before.rbegin(); each != before.rend(); ++each) {
    Statement& statement = **each;
    if (statement.targets.size() != 1 || !copies.contains(statement.targets.front())) continue;
    if (statement.opcode == "ld") statement.strength = Strength::kStrong;
    if (statement.opcode == "mov") copies.insert(statement.reads.begin(), statement.reads.end());
  }
}

}  // namespace

bool may_guess_for(const Kernel& kernel, const Statement& load, const Statement& swap) {
  return load.opcode == "ld" && swap.compared &&
         swap.number >= kernel.functions.front().statements.size();
}

void find_waits(std::vector<Statement>& statements) {
  if (std::ranges::none_of(statements, &Statement::polls)) return;
  std::vector<Statement*> ranked(statements.size());
  std::ranges::transform(statements, ranked.begin(), [](Statement& each) { return &each; });
  std::ranges::stable_sort(ranked, {}, &Statement::rank);
  const auto between = [&](int first, int end) {
    return Loop(std::ranges::lower_bound(ranked, first, {}, &Statement::rank),
                std::ranges::lower_bound(ranked, end, {}, &Statement::rank));
  };
  constexpr int kNear = 48;
  std::set<std::size_t> heads;
  for (const Statement& statement : statements) {
    for (const std::size_t target : statement.branches) {
      if (statements[target].rank <= statement.rank) heads.insert(target);
    }
    if (statement.compared)
      mark_guess(between(statement.rank - kNear, statement.rank), *statement.compared);
  }
  for (const std::size_t index : heads) {
    const Statement& head = statements[index];
    if (head.rank_after_loop > head.rank && head.rank_after_loop - head.rank <= kLongestWait)
      mark_waits(between(head.rank, head.rank_after_loop), between(head.rank - kNear, head.rank));
  }
}

}  // namespace ktsim::ptx
