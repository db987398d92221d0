// A weak topological order: strongly connected components in order, and within each, the same again
// without the edges to its head.
#include "isa/ptx/flow.h"

#include <utility>

namespace ktsim::ptx {
namespace {

/// Loops that nest deeper are taken as one with the loop around them.
constexpr int kMaxLoopDepth = 64;

using Nodes = std::vector<std::size_t>;

class Ranker {
 public:
  explicit Ranker(std::vector<Statement>& statements) : statements_(statements) {
    for (Statement& statement : statements) {
      statement.ends_block =
          statement.ends_block || !statement.branches.empty() || !statement.falls_through;
      for (const std::size_t target : statement.branches) {
        if (target != 0) statements[target - 1].ends_block = true;
      }
    }
    Nodes block_of(statements.size());
    for (std::size_t index = 0; index < statements.size(); ++index) {
      if (index == 0 || statements[index - 1].ends_block) blocks_.push_back({index});
      blocks_.back().end = index + 1;
      block_of[index] = blocks_.size() - 1;
    }
    for (std::size_t from = 0; from < blocks_.size(); ++from) {
      const Statement& last = statements[blocks_[from].end - 1];
      for (const std::size_t target : last.branches) blocks_[from].next.push_back(block_of[target]);
      if (last.falls_through || last.guard) blocks_[from].next.push_back(from + 1);
      for (const std::size_t to : blocks_[from].next) blocks_[to].before.push_back(from);
    }
  }

  /// Ranks the blocks of `region` that can be reached from `starts`.
  void rank(const Nodes& starts, int region, int depth) {
    const Nodes finished = postorder(starts, region);
    std::vector<Nodes> components;
    for (auto head = finished.rbegin(); head != finished.rend(); ++head) {
      if (blocks_[*head].region == region) components.push_back(component_of(*head, region));
    }
    for (const Nodes& component : components) {
      Block& head = blocks_[component.front()];
      const int inner = std::exchange(head.region, kRanked);
      set_rank(head);
      if (depth < kMaxLoopDepth) {
        rank(head.next, inner, depth + 1);
      } else {
        for (const std::size_t block : component) set_rank(blocks_[block]);
      }
      statements_[head.first].rank_after_loop = next_rank_++;
    }
  }

 private:
  static constexpr int kRanked = -1;

  struct Block {
    std::size_t first = 0;
    std::size_t end = 0;
    Nodes next{};
    Nodes before{};
    int region = 0;
    int seen_in = kRanked;
  };

  void set_rank(const Block& block) {
    for (std::size_t index = block.first; index < block.end; ++index)
      statements_[index].rank = next_rank_++;
  }

  Nodes postorder(const Nodes& starts, int region) {
    Nodes finished;
    std::vector<std::pair<std::size_t, std::size_t>> stack;
    const auto enter = [&](std::size_t block) {
      if (blocks_[block].region == region &&
          std::exchange(blocks_[block].seen_in, region) != region)
        stack.emplace_back(block, 0);
    };
    for (const std::size_t start : starts) {
      for (enter(start); !stack.empty();) {
        const auto [block, edge] = stack.back();
        ++stack.back().second;
        if (edge < blocks_[block].next.size()) {
          enter(blocks_[block].next[edge]);
        } else {
          finished.push_back(block);
          stack.pop_back();
        }
      }
    }
    return finished;
  }

  /// Moves all that leads back to `head` into a region of its own.
  Nodes component_of(std::size_t head, int region) {
    Nodes component{head};
    blocks_[head].region = ++regions_;
    for (std::size_t done = 0; done < component.size(); ++done) {
      for (const std::size_t block : blocks_[component[done]].before) {
        if (blocks_[block].region != region || blocks_[block].seen_in != region) continue;
        blocks_[block].region = regions_;
        component.push_back(block);
      }
    }
    return component;
  }

  std::vector<Statement>& statements_;
  std::vector<Block> blocks_;
  int regions_ = 0;
  int next_rank_ = 0;
};

}  // namespace

void rank_statements(std::vector<Statement>& statements) { Ranker(statements).rank({0}, 0, 0); }

}  // namespace ktsim::ptx
