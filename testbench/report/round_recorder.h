// Collects each round's cycles, faults and saturation from the stream.
#pragma once

#include <array>

#include "isa/machine/context.h"
#include "testbench/report/report.h"

namespace ktsim {

class RoundRecorder {
 public:
  /// Subscribes, and from then on fills in `report`. The host's transfers go to `first`, the first
  /// mesh's.
  RoundRecorder(Context& context, Report& report, Report& first);

  void on(const RoundBegan& event);
  void on(const RoundEnded& event);
  void on(const KernelStepBegan& event);
  void on(const InstructionEnded& event);
  void on(const MemoryAccessed& event);
  void on(const Saturated& event);

 private:
  void update_settle_cycles();

  const SourceLines& sources_;
  const Clocks& clocks_;
  int mesh_;
  Report& report_;
  Cycle began_ = kNever;
  Cycle ended_ = kNever;
  Cycle last_write_ = kLongAgo;
  std::array<Origin, 256> last_steps_{};
};

}  // namespace ktsim
