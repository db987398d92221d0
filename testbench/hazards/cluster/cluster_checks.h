// All checks of clusters, handed each event in the order in which they depend on one another.
#pragma once

#include "testbench/hazards/cluster/cluster_bursts.h"
#include "testbench/hazards/cluster/cluster_races.h"
#include "testbench/hazards/cluster/cluster_rules.h"
#include "testbench/hazards/cluster/shared_fills.h"

namespace ktsim {

class ClusterChecks final : public UnitChecks {
 public:
  explicit ClusterChecks(CheckHub& hub);

  using UnitChecks::on;
  void on(const InstructionBegan& event) override;
  void on(const BankAccessed& event) override;
  void on(const Collision& event) override { taint_.took_early_word(event); }
  void on(const TileAccessed& event);
  [[nodiscard]] bool follows_bursts() const override { return true; }

  void expect(const Outbound& outbound) override;
  void receive(const Outbound& outbound, int index, Taint taint) override {
    taint_.receive(outbound, index, taint);
  }
  void write_clean(const BankAccessed& event) override { taint_.write_clean(event); }
  void arrives(const FlitMoved& event, const BurstDescriptor* burst) override;
  void finish(const std::optional<Hang>& hang) override;

  void mode_changed() override { races_.forget_accesses(); }
  void persist(Archive& archive) override;

 private:
  CheckHub& hub_;
  const Program& program_ = hub_.program();
  ClusterTaint taint_{hub_};
  ClusterRaces races_{program_, hub_.findings(), taint_};
  ClusterRules rules_{program_, hub_.findings(), taint_};
  SharedFills shared_fills_{program_, hub_.findings()};
  ClusterBursts bursts_{program_, hub_.findings()};
};

}  // namespace ktsim
