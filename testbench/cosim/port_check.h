// A live check of one RTL unit at its port, with no kernel.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "testbench/cosim/effect_check.h"
#include "testbench/cosim/pins.h"
#include "testbench/cosim/unit_check.h"

namespace ktsim {

/// Returns `node`. Throws `InputError` unless the machine has a unit there that can run alone.
NodeId lone_node(const Machine& machine, NodeId node);

/// Each check returns a message if it fails. What follows the first failure means little.
class PortCheck {
 public:
  using Failure = std::optional<std::string>;

  /// Throws `InputError` unless the context's map has a unit at `node`.
  PortCheck(const Context& context, NodeId node);

  /// One rising edge: the handshake of the unit's output, and the flits that move.
  Failure clock(const PortPins& pins, Cycle cycle);
  /// The same for a bench that sees flits, not pins.
  void received(Flit flit, Cycle cycle);
  Failure sent(const Flit& flit, Cycle cycle);
  Failure retired(const RetiredWrite& write, Cycle cycle);
  /// Lets the model do what is due before `cycle`.
  Failure advance(Cycle cycle);
  [[nodiscard]] Cycle next_wake() const { return unit_ ? unit_->next_wake() : kNever; }
  /// For a flit that the unit offers, so that the mesh's observers know its cause.
  Origin origin_of(const Flit& flit, Cycle cycle);

  /// Fails if the model could have sent a flit by `cycle` that the unit has not.
  Failure overdue(Cycle cycle);
  /// For the end of a run.
  Failure finish();
  /// Lets the model do all that it can with the flits that it has got.
  void run_out();

  [[nodiscard]] const LockstepTally& tally() const { return tally_; }

 private:
  struct Instruction {
    std::size_t number = 0;
    Word payload;
  };

  Failure withdrew(const Flit& flit, const LinkPins& instead, Cycle cycle);
  Failure fail(const std::string& what, Cycle cycle, const Difference& difference);
  /// A wrong write has its own words and cycle.
  Failure fail_if(const std::optional<Difference>& difference, std::string_view what, Cycle cycle);
  [[nodiscard]] std::string text_of(const Origin& origin) const;

  const Context& context_;
  NodeId node_;
  /// One of the two. A `UnitModel` does not say which flits it would send.
  std::optional<UnitCheck> unit_;
  std::optional<EffectCheck> effects_;
  std::map<std::uint32_t, Instruction> instructions_;  ///< By their origin's number.
  std::optional<Flit> held_;  ///< Offered in the last cycle, and not taken.
  LockstepTally tally_;
};

}  // namespace ktsim
