// Races in a unit's L1 or tile with the bursts that come from another mesh.
#pragma once

#include <map>
#include <vector>

#include "testbench/hazards/memory/host_order.h"
#include "testbench/hazards/race.h"

namespace ktsim {

/// It keeps each place's last access from either side within a round.
class FarBursts {
 public:
  FarBursts(const Program& program, const HostOrder& host, Findings& findings)
      : program_(program), host_(host), findings_(findings) {}

  void on(const RoundBegan& /*event*/) { places_.clear(); }
  void on(const BankAccessed& event);
  void on(const TileAccessed& event);

 private:
  struct Access {
    Origin origin;
    Cycle from;
    Cycle until;
    int first = 0;
    int count = 0;
    bool write = false;
  };
  struct Cell {
    Access own;
    Access far;
  };

  void record(Hazard hazard, const Race::Place& place, int size, Access access);
  void compare(Hazard hazard, const Race::Place& place, int index, const Cell& cell);

  const Program& program_;
  const HostOrder& host_;
  Findings& findings_;
  std::map<std::pair<Race::Place::Kind, BankId>, std::vector<Cell>> places_;
};

}  // namespace ktsim
