// Holds what one RTL unit sent against a model of it that gets the same flits.
#pragma once

#include <array>
#include <deque>
#include <variant>

#include "sc_models/core/lone_unit.h"
#include "testbench/cosim/streams.h"
#include "testbench/cosim/write_check.h"

namespace ktsim {

/// The model's link is held until the cycle in which the RTL has a flit leave, so it meets the
/// RTL's back-pressure. Where the RTL is the faster, later cycles are put back by the difference,
/// so that no reply comes before its request. The model makes that up when it rests.
class UnitCheck {
 public:
  /// The model's events go to the context's observers.
  UnitCheck(const Context& context, NodeId node);

  void received(Flit flit, Cycle cycle);
  /// The instruction behind a flit that the RTL offers, if it is right.
  Origin origin_of(const Flit& flit, Cycle cycle);
  /// Returns the model's flit if the RTL's is right, and so are its writes so far.
  std::variant<Expected, Difference> sent(const SeenFlit& seen, Cycle cycle);
  /// Lets the model keep up with the RTL, and compares the writes that both have made.
  std::optional<Difference> advance(Cycle cycle);
  /// As `WriteCheck::compare`.
  std::optional<Difference> wrong_write(Cycle model_done);
  /// A flit that the model could have sent by `cycle`, and the RTL has not.
  std::optional<Flit> owed(Cycle cycle = kNever);
  /// Lets the model do all that it can with the flits that it has got.
  void run_out();

  [[nodiscard]] WriteCheck& writes() { return writes_; }
  /// When the model next has something to do, in the RTL's cycles.
  [[nodiscard]] Cycle next_wake() const {
    return is_known(unit_.next_wake()) ? unit_.next_wake() - lag_ : kNever;
  }
  /// The oldest instruction that has not completed.
  [[nodiscard]] Origin running() const { return follower_.running(); }

 private:
  std::deque<Expected>& queue_of(const SeenFlit& seen);
  /// Moves the model's next flit to its stream. False if there is none.
  bool pull(Cycle cycle);
  [[nodiscard]] Origin origin_if_alike(const Flit& flit, const Flit& model) const;
  [[nodiscard]] Difference explained(const SeenFlit& seen, const Expected& expected) const;

  WriteCheck writes_;
  LoneUnit unit_;
  PortFollower follower_;
  std::array<std::deque<Expected>, kStreams> streams_;
  Origin last_reader_;
  Cycles lag_ = 0;
  Cycle now_ = kLongAgo;  ///< The RTL's last cycle.
};

}  // namespace ktsim
