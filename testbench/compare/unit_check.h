// Holds what one RTL unit sent against a model of it that gets the same flits.
#pragma once

#include <array>
#include <deque>
#include <variant>

#include "sc_models/core/lone_unit.h"
#include "testbench/compare/difference.h"

namespace ktsim {

/// The model's link is held until the cycle in which the log has a flit leave, so it meets the
/// RTL's back-pressure. Where the RTL is the faster, all later cycles are put back by the
/// difference, so that no reply comes before its request.
class UnitCheck {
 public:
  UnitCheck(const Context& context, NodeId node);

  void received(const Flit& flit, Cycle cycle);
  /// Returns the model's flit if the logged one is right.
  std::variant<Flit, Difference> sent(const LoggedFlit& logged, Cycle cycle);
  /// A flit that the model sends and the log has not had. For the end of the log.
  std::optional<Flit> owed();

 private:
  /// Flits keep their order within one of these. The order between them is timing.
  enum class Stream : std::uint8_t { kCompletions, kAcks, kReads, kWrites, kBursts, kOthers };
  static constexpr std::size_t kStreams = 6;

  struct Ready {
    Expected expected;
    Bits timing{};  ///< The payload's bits that count cycles.
  };

  std::deque<Ready>& stream_of(const Flit& flit, bool has_payload);
  /// Moves the model's next flit to its stream. False if there is none.
  bool pull(Cycle cycle);
  Ready annotate(const Flit& flit);

  LoneUnit unit_;
  bool is_vector_;
  std::array<std::deque<Ready>, kStreams> streams_;
  std::deque<Flit> instructions_;  ///< Those whose completion the model has yet to send.
  Cycles lag_ = 0;
  Address write_cursor_;
  bool in_burst_ = false;
};

}  // namespace ktsim
