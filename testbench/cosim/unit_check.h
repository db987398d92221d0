// Holds what one RTL unit sent against a model of it that gets the same flits.
#pragma once

#include <array>
#include <deque>
#include <variant>

#include "sc_models/core/lone_unit.h"
#include "testbench/cosim/streams.h"

namespace ktsim {

/// The model's link is held until the cycle in which the RTL has a flit leave, so it meets the
/// RTL's back-pressure. Where the RTL is the faster, all later cycles are put back by the
/// difference, so that no reply comes before its request.
class UnitCheck {
 public:
  UnitCheck(const Context& context, NodeId node);

  void received(const Flit& flit, Cycle cycle);
  /// Returns the model's flit if the RTL's is right.
  std::variant<Expected, Difference> sent(const SeenFlit& seen, Cycle cycle);
  /// A flit that the model could have sent by `cycle`, and the RTL has not.
  std::optional<Flit> owed(Cycle cycle = kNever);
  /// Lets the model do all that it can with the flits that it has got.
  void run_out();

 private:
  std::deque<Expected>& queue_of(const SeenFlit& seen);
  /// Moves the model's next flit to its stream. False if there is none.
  bool pull(Cycle cycle);

  LoneUnit unit_;
  PortFollower follower_;
  std::array<std::deque<Expected>, kStreams> streams_;
  Cycles lag_ = 0;
  Cycle now_ = kLongAgo;  ///< The RTL's last cycle.
};

}  // namespace ktsim
