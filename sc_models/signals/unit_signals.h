// The signals of each unit: what it does, its banks, its registers, and its markers.
#pragma once

#include <array>
#include <map>

#include "isa/machine/context.h"
#include "isa/vector/state.h"
#include "sc_models/signals/declarer.h"

namespace ktsim {

class UnitSignals {
 public:
  /// Declares them, and subscribes.
  UnitSignals(const Context& context, const SignalFilter& filter, SignalSchedule& schedule);

  void on(const ActivityChanged& event);
  void on(const InstructionBegan& event);
  void on(const InstructionEnded& event);
  void on(const KernelStepBegan& event);
  void on(const BankAccessed& event);
  void on(const SweepComputed& event);
  void on(const ValueWritten& event);
  void on(const Saturated& event) { schedule_.pulse(unit(event.node).saturated, event.cycle); }
  void on(const HazardSeen& event);

 private:
  struct RamPort {
    SignalId enable;
    SignalId address;
  };
  struct Bank {
    RamPort read;
    RamPort write;
  };
  struct Markers {
    SignalId flag;
    SignalId id;
  };
  struct Unit {
    SignalId state;
    SignalId busy;
    SignalId instruction;
    SignalId in_flight;
    SignalId pc = SignalId::kNone;
    SignalId word = SignalId::kNone;
    SignalId saturated;
    Markers hazard;
    Indexed<Indexed<SignalId, kRegisterChunks>, kVectorRegisters> vectors;
    Indexed<Indexed<SignalId, kRegisterChunks>, 4> predicates;
    Indexed<SignalId, kVectorRegisters> scalars;
    Cycle last_began;
  };

  Unit& unit(NodeId node) { return units_.at(node); }
  void declare_unit(const Declarer& module, NodeId node);
  static void declare_registers(const Declarer& registers, Unit& unit);
  void access(const RamPort& port, Cycle cycle, int entry);

  const Machine& machine_;
  const Clocks& clocks_;
  SignalSchedule& schedule_;
  std::map<NodeId, Unit> units_;
  std::map<BankId, Bank> banks_;
  Markers other_hazard_{};  ///< Of hazards that are on no unit.
  Cycle last_began_;
};

}  // namespace ktsim
