// All checks of vector cores, handed each event in the order in which they depend on one another.
#pragma once

#include "testbench/hazards/vector/vector_races.h"
#include "testbench/hazards/vector/vector_rules.h"

namespace ktsim {

class VectorChecks final : public UnitChecks {
 public:
  explicit VectorChecks(CheckHub& hub) : hub_(hub) {
    hub.program().context().events().attach_unconverted<KernelStepBegan>(*this);
    hub.program().context().events().attach_unconverted<Exp2Wrapped>(rules_);
  }

  using UnitChecks::on;
  void on(const InstructionBegan& event) override {
    rules_.began(*event.instruction.as<VectorCommand>(), event.origin, event.cycle);
  }
  void on(const KernelStepBegan& event) {
    rules_.on(event);
    if (const auto outbound = outbound_of(hub_.program().machine(), event.step, event.state))
      hub_.sends(*outbound, event.cycle);
  }
  void on(const BankAccessed& event) override { races_.on(event); }
  void on(const Collision& event) override { rules_.on(event); }
  [[nodiscard]] bool follows_bursts() const override { return true; }

  void receive(const Outbound& outbound, int index, Taint taint) override {
    taint_.receive(outbound, index, taint);
  }
  void write_clean(const BankAccessed& event) override { taint_.write_clean(event); }

  void mode_changed() override { races_.forget_accesses(); }
  void persist(Archive& archive) override;

 private:
  CheckHub& hub_;
  VectorTaint taint_{hub_};
  VectorRaces races_{hub_.program(), hub_.landed_fills(), hub_.findings()};
  VectorRules rules_{hub_.program(), hub_.findings(), taint_};
};

}  // namespace ktsim
