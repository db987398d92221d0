// One replay of a capture, from its start or from a checkpoint, to its end or to a stop.
#pragma once

#include <deque>

#include "testbench/engine/simulation.h"

namespace ktsim {

class CaptureReplay {
 public:
  /// The capture must outlive it. The flight recorder is `run_capture`'s affair.
  CaptureReplay(const Capture& capture, const RunOptions& options);

  [[nodiscard]] Simulation& simulation() { return simulation_; }
  /// Call it once.
  Report run();

 private:
  std::optional<Hang> perform_all(Driver& driver);
  /// Between two rounds. True if the run ends here.
  bool pauses(Driver& driver);
  void resume(Driver& driver);
  void save(Driver& driver);
  void persist_progress(Archive& archive);

  const Capture& capture_;
  RunOptions options_;
  Simulation simulation_;
  std::size_t next_op_ = 0;
  bool has_paused_ = false;
  /// The most rounds after which it has been seen idle.
  std::optional<std::size_t> idle_after_;
  std::optional<std::size_t> saved_rounds_;
  /// The count of rounds at which it stops.
  std::optional<std::size_t> stop_at_;
  /// All that has been read, if a checkpoint is to hold it. The pieces end where pages do.
  std::deque<std::vector<std::byte>> output_;
};

}  // namespace ktsim
