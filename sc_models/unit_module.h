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
  std::unique_ptr<UnitTiming> timing;

  UnitPort(const sc_core::sc_module_name& name, const Context& context, NodeId node)
      : FlitModule(name, Clock(context, context.domain_of(node))),
        mesh(add_port("mesh", 0)),
        context_(context),
        node_(node) {}

  void start(std::vector<BankPort*> banks) {
    banks_ = std::move(banks);
    renew();
  }

 private:
  void renew() override { drive(*(timing = make_unit_timing(context_, node_, mesh, banks_))); }

  const Context& context_;
  NodeId node_;
  std::vector<BankPort*> banks_;
};

class UnitModule final : public sc_core::sc_module {
 public:
  UnitPort port;

  UnitModule(const sc_core::sc_module_name& name, const Context& context, NodeId node,
             const MakeBank& make_bank = {})
      : sc_core::sc_module(name), port("port", context, node) {
    std::vector<BankPort*> ports;
    for (const BankId id : sides_of(context.machine(), node)) {
      ports.push_back(
          banks_.emplace_back(std::make_unique<BankSocket>(context, id, make_bank)).get());
    }
    port.start(std::move(ports));
  }

  [[nodiscard]] std::optional<Blockage> blockage() const { return port.timing->blockage(); }

  [[nodiscard]] UnitTiming& timing() { return *port.timing; }
  [[nodiscard]] UnitView view() {
    UnitView view = port.timing->view();
    for (std::size_t side = 0; side < std::min(banks_.size(), view.l1.size()); ++side)
      view.l1[side] = banks_[side]->storage();
    return view;
  }

 private:
  std::vector<std::unique_ptr<BankSocket>> banks_;
};

}  // namespace ktsim
