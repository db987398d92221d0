// A matmul cluster: its port, and the banks of its two L1 sides.
#pragma once

#include <memory>
#include <vector>

#include "sc_models/core/cluster_timing.h"
#include "sc_models/l1_bank.h"
#include "sc_models/module_names.h"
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
    for (const BankId id : banks_of(context.machine(), node)) {
      ports.push_back(
          banks_.emplace_back(std::make_unique<AttachedBank>(module_name(id), context, id)).get());
    }
    return ports;
  }

  std::vector<std::unique_ptr<AttachedBank>> banks_;
  ClusterTiming timing_;
};

}  // namespace ktsim
