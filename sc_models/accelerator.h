// The whole accelerator as one module: a mesh, built from a machine description.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "isa/agent/address_map.h"
#include "isa/events/blockage.h"
#include "isa/events/filter.h"
#include "isa/machine/unit_view.h"
#include "isa/mesh/l2_window.h"
#include "sc_models/bank_model.h"
#include "sc_models/clock.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/payload.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

class Accelerator;

/// Adds the signals of the accelerator's modules, or of those that `filter` picks, to a SystemC
/// trace file. Call it during elaboration.
void sc_trace(sc_core::sc_trace_file* file, const Accelerator& accelerator, const std::string& name,
              const SignalFilter& filter = {});

/// `DispatchAgent` describes the control socket, and `DramChannel` the two DRAM sockets.
class Accelerator final : public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<kControlBits> control{"control"};
  tlm::tlm_initiator_socket<kDramBits> dram_reads{"dram_reads"};
  tlm::tlm_initiator_socket<kDramBits> dram_writes{"dram_writes"};

  /// The context must outlive it. Throws `InputError` for a seat that is not at a unit of its own.
  Accelerator(const sc_core::sc_module_name& name, const Context& context,
              const std::vector<Seat>& seats = {}, const MakeBank& make_bank = {});
  ~Accelerator() override;

  /// In a machine of several meshes, binds the interlink to the next one in its `mesh_order`.
  /// Throws `InputError` for any other.
  void join(Accelerator& above);
  /// The host's way into the staging store, which takes no time.
  [[nodiscard]] AliasedMemory& staging_store();

  /// Notified when a signal, a mailbox flit or a doorbell arrives, or a dispatch or a move ends, so
  /// that a host can sleep where the real one polls.
  [[nodiscard]] const sc_core::sc_event& status_changed() const { return status_changed_; }
  /// True while a read, a write, a move or a packet is on its way through the memory agent.
  [[nodiscard]] bool memory_busy() const;
  /// True if no model has anything to do until a foreign unit or the host acts.
  [[nodiscard]] bool at_rest() const;
  /// What each modelled part waits for, once the kernel has run out of events.
  [[nodiscard]] std::vector<Blockage> blockages() const;
  /// Internal, as in `Device`.
  [[nodiscard]] L2Window l2_window(NodeId unit) const;
  [[nodiscard]] UnitView view(NodeId unit);
  [[nodiscard]] bool is_idle();
  void persist(Archive& archive);
  void persist_timing(Archive& archive);

 private:
  friend void sc_trace(sc_core::sc_trace_file* file, const Accelerator& accelerator,
                       const std::string& name, const SignalFilter& filter);

  struct Parts;

  void peek(Address from, std::span<std::byte> out);

  sc_core::sc_event status_changed_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ktsim
