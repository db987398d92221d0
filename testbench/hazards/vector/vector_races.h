// Races on a vector core's L1: its own fills against its loads and stores, and others' bursts.
#pragma once

#include "testbench/hazards/l1_cell.h"
#include "testbench/hazards/memory/landed_fills.h"

namespace ktsim {

class Archive;

class VectorRaces {
 public:
  VectorRaces(const Program& program, const LandedFills& fills, Findings& findings)
      : program_(program), fills_(fills), findings_(findings) {}

  void on(const BankAccessed& event);

  void forget_accesses() { cells_ = {}; }
  void persist(Archive& archive);

 private:
  /// True if it has nothing to report.
  bool compare(BankId bank, int word, const L1Access& earlier, const L1Access& later);
  [[nodiscard]] bool ordered(NodeId core, const L1Access& earlier, const L1Access& later) const;

  const Program& program_;
  const LandedFills& fills_;
  Findings& findings_;
  OrderMemo memo_;
  PerUnit<Indexed<L1Cell, kVectorL1Words>> cells_;
};

}  // namespace ktsim
