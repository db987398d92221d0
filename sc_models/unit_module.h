// A unit of any kind: its port on the mesh, and the banks of its L1.
#pragma once

#include <memory>
#include <vector>

#include "sc_models/bank_socket.h"
#include "sc_models/core/unit_timing.h"
#include "sc_models/flit_module.h"

namespace ktsim {

/// The port and its unit hand over within a cycle, so one timing class serves both, and this
/// module's process drives it.
class UnitPort final : public FlitModule {
 public:
  FlitPort& mesh;

  UnitPort(const sc_core::sc_module_name& name, Clock clock)
      : FlitModule(name, std::move(clock)), mesh(add_port("mesh", 0)) {}

  using FlitModule::drive;
};

class UnitModule final : public sc_core::sc_module {
 public:
  UnitPort port;

  UnitModule(const sc_core::sc_module_name& name, const Context& context, NodeId node,
             const MakeBank& make_bank = {})
      : sc_core::sc_module(name), port("port", Clock(context, context.domain_of(node))) {
    std::vector<BankPort*> ports;
    for (const BankId id : sides_of(context.machine(), node)) {
      ports.push_back(
          banks_.emplace_back(std::make_unique<BankSocket>(context, id, make_bank)).get());
    }
    timing_ = make_unit_timing(context, node, port.mesh, ports);
    port.drive(*timing_);
  }

  [[nodiscard]] std::optional<Blockage> blockage() const { return timing_->blockage(); }

  [[nodiscard]] UnitTiming& timing() { return *timing_; }
  [[nodiscard]] UnitView view() {
    UnitView view = timing_->view();
    for (std::size_t side = 0; side < std::min(banks_.size(), view.l1.size()); ++side)
      view.l1[side] = banks_[side]->storage();
    return view;
  }

 private:
  std::vector<std::unique_ptr<BankSocket>> banks_;
  std::unique_ptr<UnitTiming> timing_;
};

}  // namespace ktsim
