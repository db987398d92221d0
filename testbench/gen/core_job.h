// A random kernel with its descriptors: load, compute, store and drain.
#pragma once

#include "testbench/gen/draft.h"
#include "testbench/gen/layout.h"

namespace ktsim::gen {

/// Has each vector core write every register that the allowed opcodes can read, even through a
/// field that they ignore, since RTL starts with them unknown.
void write_registers(Draft& draft);

class CoreJob {
 public:
  CoreJob(Draft& draft, NodeId core) : draft_(draft), core_(core), layout_(draft.dice) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// With `received` words in its inbox, the kernel works on those too. `tail` comes last.
  /// Returns the RUN that starts it.
  VectorCommand upload(int received = 0, const Kernel& tail = {});

  /// For a tail: sends `words` words from `l1` on, and has them acknowledged to the agent.
  VectorInstruction drain_to_peer(NodeId to, int buffer, int offset, int words, int l1);

 private:
  void describe_l1(Role role, int skip, Dimension inner, Dimension outer = {});
  void describe_walks();
  /// Fills, loads, stores and drains with lengths, strides and offsets from all over their fields.
  Kernel wide_transfer();

  Draft& draft_;
  NodeId core_;
  Layout layout_;
};

}  // namespace ktsim::gen
