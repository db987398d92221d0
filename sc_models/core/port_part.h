// A part that sits between a node and the mesh.
#pragma once

#include "sc_models/core/part.h"

namespace ktsim {

class PortPart : public Part {
 public:
  /// Its two ports.
  static constexpr std::size_t kMeshSide = 0;
  static constexpr std::size_t kNodeSide = 1;

  /// True if it holds a flit from its node that nothing is due to move.
  [[nodiscard]] virtual bool blocks_node() const = 0;
};

}  // namespace ktsim
