// The hazards that show in a cluster's own instructions and operands.
#pragma once

#include "testbench/hazards/cluster/cluster_taint.h"

namespace ktsim {

class Archive;

/// False if no erratum can touch any of these products, so that their operands need no look.
bool may_spoil_terms(const Context& context, const SweepComputed& event);

class ClusterRules {
 public:
  ClusterRules(const Program& program, Findings& findings, ClusterTaint& taint)
      : program_(program), findings_(findings), taint_(taint) {}

  /// Returns the findings that spoil all that the instruction produces.
  Labels began(const ClusterInstruction& instruction, const Origin& origin, Cycle cycle);
  void on(const SweepComputed& event);

  void persist(Archive& archive);

 private:
  struct Cluster {
    ClusterOp last_op{};
    /// The last emitting GEMM, until a DRAIN reads the tile.
    std::optional<std::pair<ClusterInstruction, Origin>> emitter;
    bool emitting = false;  ///< No instruction has waited for all of its words yet.
  };
  struct Subject {
    const ClusterInstruction& instruction;
    Origin origin;
    Cycle cycle;
    Labels spoilt = 0;
  };

  void check_far_drain(const Subject& subject);
  void check_fill(Subject& subject);
  void check_gemm(Subject& subject, Cluster& cluster);
  void check_drain(Subject& subject, Cluster& cluster);
  void check_target(Subject& subject, Cluster& cluster);
  void check_span(Subject& subject, Side side, int first, int entries);
  void check_tile(Subject& subject, int sub_tiles);
  void check_terms(const SweepComputed& event, int issue, Cycle began);

  const Program& program_;
  Findings& findings_;
  ClusterTaint& taint_;
  PerUnit<Cluster> clusters_;
  PerUnit<Cycle> sweeps_began_;
};

}  // namespace ktsim
