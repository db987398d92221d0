// One link of the mesh.
#pragma once

#include "isa/machine/context.h"
#include "sc_models/clock.h"
#include "sc_models/core/jitter.h"
#include "sc_models/flit_transaction.h"

namespace ktsim {

/// A link is wires: it has no process, and no delay unless the machine is shaken. It is where a
/// flit is seen to move.
class MeshLink final : public sc_core::sc_module, private FlitTransport {
 public:
  FlitTargetSocket in{"in"};
  FlitInitiatorSocket out{"out"};

  /// `carries_runs` says that both of its ends are modules of ktsim's.
  MeshLink(const sc_core::sc_module_name& name, const Context& context, const Link& link,
           bool carries_runs = false);

  [[nodiscard]] Jitter& jitter() { return jitter_; }

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void observe(const tlm::tlm_generic_payload& transaction, const HeaderExtension& header,
               const sc_core::sc_time& delay) const;

  const Context& context_;
  Link link_;
  Clock clock_;
  Jitter jitter_;
  bool carries_runs_;
};

}  // namespace ktsim
