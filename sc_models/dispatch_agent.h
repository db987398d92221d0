// The dispatch agent and its control registers.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include "sc_models/auxiliary_registers.h"
#include "sc_models/core/dispatch_timing.h"
#include "sc_models/flit_module.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

class Archive;

/// `control` takes accesses of whole, aligned registers; address bits 15:0 decode. An
/// access takes effect at its annotated time, except that a read, or a command to the mover or the
/// interlink, meets the state at the kernel's time.
/// It adds no delay: the initiator sets the pace. `transport_dbg` reads without any effect.
class DispatchAgent final : public FlitModule {
 public:
  tlm_utils::passthrough_target_socket<DispatchAgent, kControlBits> control{"control"};
  FlitPort& mesh;

  /// It notifies `status_changed` when a signal or a mailbox flit arrives, or a dispatch ends.
  DispatchAgent(const sc_core::sc_module_name& name, const Context& context,
                AuxiliaryRegisters& auxiliary, sc_core::sc_event& status_changed);

  [[nodiscard]] std::optional<Blockage> blockage() const { return timing_.state().blockage(); }

  void persist(Archive& archive) { timing_.persist(archive); }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  void after_advance() override;

  DispatchTiming timing_;
  AuxiliaryRegisters& auxiliary_;
  sc_core::sc_event& status_changed_;
  std::uint64_t changes_announced_ = 0;
};

}  // namespace ktsim
