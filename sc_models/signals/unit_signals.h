// The signals of each unit: what it does, its banks, its registers, and its markers.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "isa/machine/context.h"
#include "isa/machine/unit_kind.h"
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
  void on(const RamConflict& event);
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
  struct Ram : Bank {
    SignalId conflict;
  };
  struct L1Side {
    BankShape shape;
    std::vector<Bank> banks{};
    std::vector<Ram> rams{};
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
  void declare_side(const Declarer& module, BankId id);
  L1Side& side_of(BankId id) { return sides_.at({id.node, id.side}); }
  void access(const RamPort& port, Cycle cycle, int entry);
  void access_ram(const L1Side& side, bool write, Cycle cycle, int bank, int entry);

  const Machine& machine_;
  const Clocks& clocks_;
  SignalSchedule& schedule_;
  std::map<NodeId, Unit> units_;
  std::map<BankId, L1Side> sides_;
  Markers other_hazard_{};  ///< Of hazards that are on no unit.
  Cycle last_began_;
};

}  // namespace ktsim
