// Finds the first NaN, infinity or saturation of a mesh in program order, with its operands.
#pragma once

#include <functional>

#include "isa/unit/per_unit.h"
#include "isa/vector/step.h"
#include "testbench/debug/trap_kinds.h"
#include "testbench/host/host.h"
#include "testbench/report/error_report.h"

namespace ktsim {

class Traps {
 public:
  /// The mesh is in the fast mode. `tell` gets each trap, without its round.
  Traps(HostedMesh mesh, TrapKinds kinds, std::function<void(TrapReport)> tell);
  void watch(TrapKinds kinds) { kinds_ = kinds; }

  void on(const InstructionBegan& event);
  void on(const KernelStepBegan& event);
  void on(const ValueWritten& event);
  void on(const Saturated& event);
  void on(const NonFiniteQuantised& event);

 private:
  struct Unit {
    Origin origin;
    std::optional<ClusterInstruction> instruction;
    KernelStep step;
    /// The step's sources, which its result may overwrite.
    std::vector<std::pair<int, VectorRegister>> vectors;
    Indexed<E8M15, kVectorRegisters> scalars{};
  };

  /// For `element` of the result, or with none for the first that is not finite.
  [[nodiscard]] static std::string operands_text(const Unit& unit, std::optional<int> element);
  void check_result(const Unit& unit, Lane value, const std::string& place,
                    std::optional<int> element);
  void trap(const Unit& unit, std::string_view kind, const std::string& what);

  HostedMesh mesh_;
  TrapKinds kinds_;
  std::function<void(TrapReport)> tell_;
  PerUnit<Unit> units_;
  Origin told_;
};

}  // namespace ktsim
