// The hazards that show in a vector core's own commands and kernel words.
#pragma once

#include <bitset>
#include <optional>

#include "sc_models/core/vector_word_timing.h"
#include "testbench/hazards/vector/vector_taint.h"

namespace ktsim {

class Archive;

class VectorRules {
 public:
  VectorRules(const Program& program, Findings& findings, VectorTaint& taint)
      : program_(program), findings_(findings), taint_(taint) {}

  void began(const VectorCommand& command, const Origin& origin, Cycle cycle);
  void on(const KernelStepBegan& event);
  void on(const Exp2Wrapped& event);
  /// One in the lanes: seen by the timed model, or in program order by a rehearsal.
  void on(const Collision& event);

  void persist(Archive& archive);

 private:
  /// A VDRAIN whose last word can still be in the core.
  struct Draining {
    Origin origin;
    VectorInstruction word;
    int words = 0;
    bool fill_follows = false;
  };
  struct Core {
    std::bitset<kKernelWords> loaded;
    CommandOp last_command{};
    Origin last_loop;
    Origin last_masked;   ///< The ALU word whose predicate mode is latched.
    Origin last_select;   ///< The word whose predicate register is latched.
    Origin last_elastic;  ///< The last step whose length depends on the mesh.
    std::optional<Draining> draining;
    std::optional<LaneRehearsal> rehearsal;
    /// In program order: each predicate register before the last compare, and the one before that.
    Indexed<std::array<Predicate, 2>, 4> stale{};
    Indexed<Origin, 4> last_compare{};
    const VectorState* state = nullptr;
  };

  LaneRehearsal& rehearsal_of(Core& core);
  void check_flow(const KernelStepBegan& event, Core& core);
  /// Returns the finding that spoils the step's result, if any.
  Labels check_errata(const KernelStepBegan& event, const Core& core);
  void check_walk(const KernelStepBegan& event);
  void check_transfer(const KernelStepBegan& event);
  /// In the timed mode the core itself says whether a word has taken the wrong route.
  void check_route(const KernelStepBegan& event, Core& core);
  void check_own_words(const KernelStepBegan& event);
  /// In program order: only where the old bits differ from the new is any harm done.
  void spoil_by_stale_predicate(const Collision& event, std::size_t finding);
  void report_wrap(const KernelStepBegan& event, std::int64_t word);

  const Program& program_;
  Findings& findings_;
  VectorTaint& taint_;
  PerUnit<Core> cores_;
};

}  // namespace ktsim
