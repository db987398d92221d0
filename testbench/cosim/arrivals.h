// What reaches the logged units in a run of the model, for a log that lacks some of their senders.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <variant>

#include "isa/events/stream.h"
#include "testbench/cosim/log_line.h"

namespace ktsim {

/// Flits with one header keep their order. Those of the dispatch agent are left to the capture.
class Arrivals {
 public:
  void follow(EventStream& events, const std::set<NodeId>& left_out);

  /// True if the flit belongs to a round after that one, which may have no instruction to show it.
  [[nodiscard]] bool comes_after(const LoggedFlit& logged, std::size_t round);
  /// These two are as in `FabricCheck`.
  std::variant<Flit, Difference> arrived(const LoggedFlit& logged);
  [[nodiscard]] std::optional<Flit> owed(NodeId unit);

 private:
  struct Arrival : Flit {
    std::size_t round = 0;
  };

  std::map<NodeId, std::deque<Arrival>> flits_;
  std::size_t round_ = 0;
};

}  // namespace ktsim
