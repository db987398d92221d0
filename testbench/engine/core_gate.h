// The control core on the host's bus, behind a gate at which the host sees each of its accesses.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include "sc_models/control_core.h"
#include "sc_models/core_bus.h"
#include "testbench/engine/host_bridge.h"

namespace ktsim {

/// The gate holds an access and pauses the kernel. The host, which runs outside it, may then let
/// the card settle or hand a round over. It lets a register access through to the control socket,
/// and serves the others itself.
class CoreGate final : public sc_core::sc_module {
 public:
  ControlCore core;
  CoreBus bus;

  struct Access {
    enum class To : std::uint8_t { kControl, kMemory, kOthers };

    To to;
    int mesh;
    tlm::tlm_generic_payload& transaction;
  };

  CoreGate(const sc_core::sc_module_name& name, std::span<const HostBridge::Mesh> meshes,
           HostBridge& host);

  /// Null unless one is held.
  [[nodiscard]] const Access* held() const { return held_; }
  /// The access goes on after `delay`, and is held again when it has been answered.
  void let_through(const sc_core::sc_time& delay);
  /// The core has its answer, and goes on after `delay`.
  void release(const sc_core::sc_time& delay);

 private:
  SC_HAS_PROCESS(CoreGate);

  template <unsigned Bits>
  using Socket = tlm_utils::passthrough_target_socket_tagged<CoreGate, Bits>;

  void b_transport(int socket, tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  void pause() { host_.wake(); }

  HostBridge& host_;
  sc_core::sc_vector<Socket<kControlBits>> control_;
  Socket<kDramBits> memory_{"memory"};
  Socket<32> others_{"others"};
  sc_core::sc_vector<sc_core::sc_signal<bool>> interrupts_;
  const Access* held_ = nullptr;
  bool passes_ = false;
  sc_core::sc_time delay_;
  sc_core::sc_event released_;
};

}  // namespace ktsim
