// The whole accelerator as one module: a mesh, built from a machine description.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "isa/events/filter.h"
#include "sc_models/dispatch_agent.h"
#include "sc_models/foreign_unit.h"
#include "sc_models/memory_agent.h"
#include "sc_models/mesh_link.h"
#include "sc_models/port_parts.h"
#include "sc_models/router.h"
#include "sc_models/unit_port.h"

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
              const std::vector<Seat>& seats = {});

  /// In a machine of several meshes, binds the interlink to the next one in the line 0, 1, 3, 2.
  /// Throws `InputError` for any other.
  void join(Accelerator& above) { memory_agent_.join(above.memory_agent_); }
  /// The host's way into the staging store, which takes no time.
  [[nodiscard]] AliasedMemory& staging_store() { return memory_agent_.staging_store(); }

  /// Notified when a signal, a mailbox flit or a doorbell arrives, or a dispatch or a move ends, so
  /// that a host can sleep where the real one polls.
  [[nodiscard]] const sc_core::sc_event& status_changed() const { return status_changed_; }
  /// Internal.
  [[nodiscard]] bool used_mover() const { return memory_agent_.used_mover(); }
  /// True while a read, a write, a move or a packet is on its way through the memory agent.
  [[nodiscard]] bool memory_busy() const { return memory_agent_.busy(); }
  /// True if no model has anything to do until a foreign unit or the host acts.
  [[nodiscard]] bool at_rest() const;
  /// What each modelled part waits for, once the kernel has run out of events.
  [[nodiscard]] std::vector<Blockage> blockages() const;
  /// Internal.
  [[nodiscard]] L2Window l2_window(NodeId unit) const { return port_parts_.l2_window(unit); }

 private:
  friend void sc_trace(sc_core::sc_trace_file* file, const Accelerator& accelerator,
                       const std::string& name, const SignalFilter& filter);

  void add_routers(const std::vector<Link>& links);
  void add_seat(const Seat& seat);
  void add_unit(NodeId node);
  ForeignUnit* foreign_at(const LinkEnd& end);
  FlitPort& port_at(const LinkEnd& end);

  const Context& context_;
  sc_core::sc_event status_changed_;
  MemoryAgent memory_agent_;
  DispatchAgent dispatch_agent_;
  std::map<NodeId, std::unique_ptr<Router>> routers_;
  std::map<NodeId, std::unique_ptr<Unit>> units_;
  std::map<NodeId, std::unique_ptr<ForeignUnit>> foreign_;
  std::vector<std::unique_ptr<MeshLink>> links_;
  PortParts port_parts_{context_};
  mutable std::vector<std::unique_ptr<sc_core::sc_module>> probes_;
};

}  // namespace ktsim
