// The bins of what roundings meet: ties, carries, cancellation and the ends of a format's range.
#pragma once

#include "isa/vector/step.h"
#include "testbench/gen/cover_bins.h"

namespace ktsim {

/// It reads the registers as a step begins, so it needs the fast mode.
class RoundingSampler {
 public:
  RoundingSampler(Coverage& coverage, CoverBins& bins) : coverage_(coverage), bins_(bins) {}

  void declare();
  void on(const KernelStepBegan& event);
  void on(const ValueWritten& event);

 private:
  /// A bit for each corner.
  void hit(const std::string& point, unsigned corners);

  Coverage& coverage_;
  CoverBins& bins_;
  std::map<std::pair<NodeId, int>, SubTile> tiles_;
};

}  // namespace ktsim
