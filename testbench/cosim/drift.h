// How far a log's timing is from that of the whole model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "isa/events/stream.h"

namespace ktsim {

/// A digest of when flits crossed each unit's port. Cycles count from each round's first flit, so
/// it does not matter where a log's clock starts.
class PortTimes {
 public:
  struct Port {
    Cycles last = 0;
    std::uint64_t digest = 0;  ///< Of all the cycles.

    friend bool operator==(const Port&, const Port&) = default;
  };
  using Round = std::map<NodeId, Port>;

  /// Within a round, flits may come out of order.
  void add(NodeId node, bool out, Cycle cycle) { open_.push_back({node, out, cycle}); }
  void end_round();
  /// Takes both from a run of the model. The last round is left open.
  void follow(EventStream& events, const std::set<NodeId>& left_out);

  /// Those whose ports any flit has crossed.
  [[nodiscard]] std::set<NodeId> nodes() const;
  [[nodiscard]] const std::vector<Round>& rounds() const { return rounds_; }

 private:
  struct Crossing {
    NodeId node;
    bool out;
    Cycle cycle;
  };

  std::vector<Crossing> open_;
  std::vector<Round> rounds_;
};

struct Drift {
  struct Worst {
    std::size_t round = 0;
    NodeId node;
    Cycles late = 0;  ///< The log's last flit at that port, less the model's.
  };

  std::size_t rounds = 0;  ///< Those in which any flit has another cycle.
  std::optional<Worst> worst;
};

Drift drift(const PortTimes& log, const PortTimes& model);

}  // namespace ktsim
