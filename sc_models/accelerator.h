// The whole accelerator as one module: a mesh, built from a machine description.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/agent/address_map.h"
#include "isa/agent/device.h"
#include "isa/events/blockage.h"
#include "isa/events/filter.h"
#include "sc_models/bank_model.h"
#include "sc_models/clock.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/payload.h"
#include "sc_models/socket_widths.h"
#include "sc_models/status_lines.h"

namespace ktsim {

class AcceleratorBase;
class AcceleratorBody;
class ControlSocket;
class SignalProbe;

/// Adds the signals of the accelerator's modules, or of those that `filter` picks, to a SystemC
/// trace file. Call it during elaboration. Throws `InputError` if it is loosely timed.
void sc_trace(sc_core::sc_trace_file* file, const AcceleratorBase& accelerator,
              const std::string& name, const SignalFilter& filter = {});

/// All of an accelerator but its sockets. docs/platforms.md is its data sheet.
class AcceleratorBase : public sc_core::sc_module {
 public:
  template <class Interface>
  using OptionalPort = sc_core::sc_port<Interface, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

  /// High while `IRQ_STAT` and `IRQ_EN` have a bit in common.
  OptionalPort<sc_core::sc_signal_inout_if<bool>> interrupt{"interrupt"};
  /// Active high.
  OptionalPort<sc_core::sc_signal_in_if<bool>> reset{"reset"};

  ~AcceleratorBase() override;

  /// In a machine of several meshes, binds the interlink to the next one in its `mesh_order`.
  /// Throws `InputError` for any other, and for one of another timing.
  void join(AcceleratorBase& above);
  /// The host's way into the staging store, which takes no time.
  [[nodiscard]] AliasedMemory& staging_store();

  /// Notified when a signal, a mailbox flit or a doorbell arrives, or a dispatch or a move ends, so
  /// that a host can sleep where the real one polls.
  [[nodiscard]] const sc_core::sc_event& status_changed() const { return status_.changed; }
  /// Why the control socket has given its last error response, or a short count.
  [[nodiscard]] const std::string& refusal() const;
  /// True while a read, a write, a move or a packet is on its way through the memory agent.
  [[nodiscard]] bool memory_busy() const;
  /// True if no model has anything to do until a foreign unit or the host acts.
  [[nodiscard]] bool at_rest() const;
  /// What each modelled part waits for, once the kernel has run out of events.
  [[nodiscard]] std::vector<Blockage> blockages() const;
  /// Internal.
  [[nodiscard]] AcceleratorBody& body() { return *body_; }

 protected:
  using ForwardPort = sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>;
  using ForwardExport = sc_core::sc_export<tlm::tlm_fw_transport_if<>>;
  using BackwardPort = sc_core::sc_port_b<tlm::tlm_bw_transport_if<>>;
  using BackwardExport = sc_core::sc_export<tlm::tlm_bw_transport_if<>>;

  AcceleratorBase(const sc_core::sc_module_name& name, const Context& context, Timing timing,
                  const std::vector<Seat>& seats, const MakeBank& make_bank);

  /// A socket's width is only a part of its type, which its port and its export lack.
  void bind_control(ForwardExport& forward, BackwardPort& backward);
  void bind_dram(tlm::tlm_command command, ForwardPort& forward, BackwardExport& backward);

 private:
  SC_HAS_PROCESS(AcceleratorBase);
  friend void sc_trace(sc_core::sc_trace_file* file, const AcceleratorBase& accelerator,
                       const std::string& name, const SignalFilter& filter);

  void drive_interrupt();
  void follow_reset();

  const Context& context_;
  Timing timing_;
  StatusLines status_;
  std::unique_ptr<AcceleratorBody> body_;
  std::unique_ptr<ControlSocket> control_;
  mutable std::vector<std::unique_ptr<SignalProbe>> probes_;
};

/// The sockets' widths, in bits, change no behaviour. The context must outlive it.
template <unsigned ControlBits, unsigned DramBits>
class AcceleratorOf final : public AcceleratorBase {
 public:
  tlm::tlm_target_socket<ControlBits> control{"control"};
  tlm::tlm_initiator_socket<DramBits> dram_reads{"dram_reads"};
  tlm::tlm_initiator_socket<DramBits> dram_writes{"dram_writes"};

  /// With `Timing::kFast` it is loosely timed.
  AcceleratorOf(const sc_core::sc_module_name& name, const Context& context, Timing timing)
      : AcceleratorBase(name, context, timing, {}, {}) {
    bind_sockets();
  }
  /// Timed. Throws `InputError` for a seat that is not at a unit of its own.
  AcceleratorOf(const sc_core::sc_module_name& name, const Context& context,
                const std::vector<Seat>& seats = {}, const MakeBank& make_bank = {})
      : AcceleratorBase(name, context, Timing::kTimed, seats, make_bank) {
    bind_sockets();
  }

 private:
  void bind_sockets() {
    bind_control(control.get_base_export(), control.get_base_port());
    bind_dram(tlm::TLM_READ_COMMAND, dram_reads.get_base_port(), dram_reads.get_base_export());
    bind_dram(tlm::TLM_WRITE_COMMAND, dram_writes.get_base_port(), dram_writes.get_base_export());
  }
};

/// With the hardware's widths.
using Accelerator = AcceleratorOf<kControlBits, kDramBits>;

}  // namespace ktsim
