// A matmul cluster: its port, and the banks of its two L1 sides.
#pragma once

#include <memory>
#include <vector>

#include "sc_models/core/cluster_timing.h"
#include "sc_models/l1_bank.h"
#include "sc_models/unit_port.h"

namespace ktsim {

class Cluster final : public Unit {
 public:
  Cluster(const sc_core::sc_module_name& name, const Context& context, NodeId node)
      : Unit(name, context.machine()), timing_(context, node, port.mesh, add_banks(context, node)) {
    port.drive(timing_);
  }

  [[nodiscard]] std::optional<Blockage> blockage() const override { return timing_.blockage(); }

 private:
  std::vector<BankPort*> add_banks(const Context& context, NodeId node) {
    std::vector<BankPort*> ports;
    for (const BankSide side : {BankSide::kA, BankSide::kB}) {
      for (int bank = 0; bank < context.machine().l1_banks; ++bank) {
        const std::string bank_name =
            (side == BankSide::kA ? "l1_a" : "l1_b") + std::to_string(bank);
        banks_.push_back(
            std::make_unique<AttachedBank>(bank_name, context, BankId{node, side, bank}));
        ports.push_back(banks_.back().get());
      }
    }
    return ports;
  }

  std::vector<std::unique_ptr<AttachedBank>> banks_;
  ClusterTiming timing_;
};

}  // namespace ktsim
