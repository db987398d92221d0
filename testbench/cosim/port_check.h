// A live check of one RTL unit at its port, with no kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testbench/cosim/pins.h"
#include "testbench/cosim/unit_check.h"

namespace ktsim {

/// Each check returns a message if it fails. What follows the first failure means little.
class PortCheck {
 public:
  using Mismatch = std::optional<std::string>;

  /// Throws `InputError` unless the context's map has a unit at `node`.
  PortCheck(const Context& context, NodeId node);

  /// One rising edge: the handshake of the unit's output, and the flits that move.
  Mismatch clock(const PortPins& pins, Cycle cycle);
  /// The same for a bench that sees flits, not pins.
  void received(Flit flit, Cycle cycle);
  Mismatch sent(const Flit& flit, Cycle cycle);

  /// Fails if the model could have sent a flit by `cycle` that the unit has not.
  Mismatch overdue(Cycle cycle);
  /// For the end of a run.
  Mismatch finish() { return overdue(kNever); }
  /// Lets the model do all that it can with the flits that it has got.
  void run_out() { unit_.run_out(); }

 private:
  [[nodiscard]] std::string message(std::string_view what, const Difference& difference) const;

  const MeshMap& map_;
  NodeId node_;
  UnitCheck unit_;
  std::vector<Word> instructions_;
  std::optional<Flit> held_;  ///< Offered in the last cycle, and not taken.
};

}  // namespace ktsim
