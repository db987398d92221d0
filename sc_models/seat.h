// Where a foreign unit sits in the mesh, and how to make it.
#pragma once

#include <functional>
#include <memory>

#include "isa/machine/context.h"

namespace ktsim {

class ForeignUnit;

/// The map must have a unit at `node`. The unit takes the place of its model.
struct Seat {
  NodeId node;
  /// Called during elaboration, with the module's name.
  std::function<std::unique_ptr<ForeignUnit>(const char* name, const Context&, NodeId)> make;
  bool in_lockstep = false;  ///< Then a model publishes the unit's events.
};

/// For a unit whose constructor takes what `Seat::make` does.
template <class Unit>
Seat seat(NodeId node) {
  return {node, [](const char* name, const Context& context, NodeId at) {
            return std::make_unique<Unit>(name, context, at);
          }};
}

}  // namespace ktsim
