// An observer's state for each unit that it hears of.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "isa/flit/address.h"

namespace ktsim {

/// A unit that is never used costs nothing.
template <class State>
class PerUnit {
 public:
  State& operator[](NodeId node) {
    const std::unique_ptr<State>& state = states_[node.packed()];
    return state ? *state : add(node);
  }

  [[nodiscard]] const State* find(NodeId node) const { return states_[node.packed()].get(); }

  /// Calls `visit(node, state)`.
  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      visit(nodes_[index], *states_[nodes_[index].packed()]);
    }
  }

  /// Each state is kept by `keep(state)`.
  template <class Archive, class Keep>
  void persist(Archive& archive, Keep keep) {
    for (const NodeId node : archive.pass(nodes_)) keep((*this)[node]);
  }
  template <class Archive>
  void persist(Archive& archive) {
    persist(archive, [&](State& state) { archive(state); });
  }

 private:
  /// Out of line, so that the look-up is small enough to be inlined.
  [[gnu::noinline]] State& add(NodeId node) {
    State& state = *(states_[node.packed()] = std::make_unique<State>());
    nodes_.push_back(node);
    return state;
  }

  std::array<std::unique_ptr<State>, 256> states_;
  std::vector<NodeId> nodes_;
};

}  // namespace ktsim
