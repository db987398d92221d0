// The statements within a `round`.
#pragma once

#include <optional>

#include "testbench/assembly/flit_syntax.h"

namespace ktsim::assembly {

/// What each field of each descriptor is known to hold, by mesh, node, descriptor and field.
using DescriptorFields = std::map<std::tuple<int, NodeId, int, int>, std::uint64_t>;

class RoundBuilder {
 public:
  /// Reads what follows the word `round`.
  RoundBuilder(Reader& line, const Machine& machine, DescriptorFields& descriptors);

  void read(Reader& line);
  /// The flits and steps so far.
  [[nodiscard]] std::int64_t size() const {
    return std::ssize(round_.slots) + std::ssize(round_.steps);
  }
  Artifact finish() &&;

 private:
  /// The nodes that the flits which follow are for. There is at least one, and all are of a kind.
  struct Target {
    std::vector<NodeId> nodes;
    std::uint32_t header = 0;
    bool kicks = false;  ///< The last steps send them, one to each node.
  };

  void aim(Reader& line, bool kicks);
  void await(Reader& line);
  void describe(Reader& line);
  void upload(Reader& line);
  void flit(Reader& line, std::size_t column);
  /// `source` is the line that findings name.
  void add(Artifact::Slot slot, const Reader& line, int source);
  /// A kick that has got no flits is left out.
  void drop_target();
  void add_step(const Step& step);
  int& owed(NodeId node);
  [[nodiscard]] std::vector<NodeId> nodes_of(const Value& value) const;
  [[nodiscard]] NodeKind kind_at(NodeId node) const;
  [[nodiscard]] NodeKind kind() const { return kind_at(target_->nodes.front()); }
  void require_core(const Reader& line) const;

  const Machine& machine_;
  DescriptorFields& descriptors_;
  Artifact round_;
  bool exact_ = false;
  std::optional<Target> target_;
  std::vector<std::pair<NodeId, int>> owed_;  ///< Signals not yet awaited, in the order of kicks.
};

}  // namespace ktsim::assembly
