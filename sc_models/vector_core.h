// A vector core: its port and its L1.
#pragma once

#include "sc_models/core/vector_timing.h"
#include "sc_models/l1_bank.h"
#include "sc_models/unit_port.h"

namespace ktsim {

class VectorCore final : public Unit {
 public:
  VectorCore(const sc_core::sc_module_name& name, const Context& context, NodeId node)
      : Unit(name, context.machine()),
        l1_("l1", context, {node, BankSide::kVector}),
        timing_(context, node, port.mesh, l1_) {
    port.drive(timing_);
  }

  [[nodiscard]] std::optional<Blockage> blockage() const override { return timing_.blockage(); }

 private:
  AttachedBank l1_;
  VectorTiming timing_;
};

}  // namespace ktsim
