// Slices for the work that is done: dispatches, instructions, the words of kernels, and sweeps.
#pragma once

#include <map>

#include "testbench/trace/timeline/tracks.h"

namespace ktsim::timeline {

class Work {
 public:
  Work(Context& context, Tracks& tracks);

  void on(const Dispatched& event);
  void on(const InstructionBegan& event);
  void on(const InstructionEnded& event);
  void on(const KernelStepBegan& event);
  void on(const SweepComputed& event);
  void on(const FirmwareStepped& event);

  /// What still runs lasts up to `end`.
  void finish(Cycle end);

 private:
  using Open = std::optional<Slice>;
  struct Unit {
    Open instruction;
    Open word;
    Open sweep;
  };

  void close(Open& open, Cycle end);

  const MeshMap& map_;
  const Clocks& clocks_;
  const SourceLines& sources_;
  Tracks& tracks_;
  std::map<NodeId, Unit> units_;
  Open dispatch_;
  NodeId dispatch_target_;
};

}  // namespace ktsim::timeline
