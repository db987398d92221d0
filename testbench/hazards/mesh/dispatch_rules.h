// The hazards of kicks, credit, signals and awaits.
#pragma once

#include <optional>

#include "testbench/hazards/findings.h"
#include "testbench/host/host.h"

namespace ktsim {

class Archive;

class DispatchRules {
 public:
  DispatchRules(const Program& program, Findings& findings)
      : program_(program), findings_(findings) {}

  void on(const Dispatched& event);
  void on(const InstructionBegan& event);
  void on(const InstructionEnded& event);
  void on(const AwaitMet& event);
  void on(const Mishap& event);
  /// The host goes on after a round, or the capture ends.
  void round_over();
  void hung(const Hang& hang);

  void persist(Archive& archive);

 private:
  struct Unit {
    Origin last_sent;
    Origin running;
    int sent = 0;
    int began = 0;
    int ended = 0;
    std::optional<Origin> last_reader;  ///< A FILL or a RUN of this round.
    std::optional<Origin> fault;        ///< Of this round.
  };

  [[nodiscard]] int queue_capacity() const {
    return program_.machine().instruction_queue_depth + kFifoOutputStages;
  }
  void report_await(Hazard hazard, NodeId node, int awaited, int sent, bool certain);

  const Program& program_;
  Findings& findings_;
  PerUnit<Unit> units_;
  bool round_open_ = false;
};

}  // namespace ktsim
