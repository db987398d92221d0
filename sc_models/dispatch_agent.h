// The dispatch agent and its control registers.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include "sc_models/core/dispatch_timing.h"
#include "sc_models/flit_module.h"

namespace ktsim {

inline constexpr unsigned kControlBits = 8 * kRegisterBytes;

/// `control` takes blocking accesses of whole, aligned registers; address bits 15:0 decode. An
/// access takes effect at its annotated time, except that a read cannot look ahead of the kernel.
/// It adds no delay: the initiator sets the pace. `transport_dbg` reads without any effect.
class DispatchAgent final : public FlitModule {
 public:
  tlm_utils::passthrough_target_socket<DispatchAgent, kControlBits> control{"control"};
  FlitPort& mesh;

  DispatchAgent(const sc_core::sc_module_name& name, const Context& context);

  /// Notified when a signal or a mailbox flit arrives, or a dispatch ends, so that a host can
  /// sleep where the real one polls.
  [[nodiscard]] const sc_core::sc_event& status_changed() const { return status_changed_; }
  [[nodiscard]] std::optional<Blockage> blockage() const { return timing_.state().blockage(); }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  void after_advance() override;

  DispatchTiming timing_;
  sc_core::sc_event status_changed_;
  std::uint64_t changes_announced_ = 0;
};

}  // namespace ktsim
