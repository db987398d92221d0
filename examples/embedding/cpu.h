// The platform's initiator: it stages a cluster's instructions, kicks them, and awaits them.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <stdexcept>
#include <utility>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/cluster/instruction.h"
#include "isa/flit/flit.h"

namespace embedding {

/// It has 32 bits, and runs ahead of the kernel.
class Cpu final : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Cpu, 32> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  Cpu(const sc_core::sc_module_name& name, ktsim::NodeId cluster,
      std::vector<ktsim::ClusterInstruction> program)
      : sc_core::sc_module(name), cluster_(cluster), program_(std::move(program)) {
    SC_THREAD(run);
  }

  /// It has seen every instruction complete, the last with no fault.
  [[nodiscard]] bool done() const { return done_; }

 private:
  SC_HAS_PROCESS(Cpu);
  using Register = ktsim::Register;

  void run() {
    keeper_.reset();
    Register next = Register::kStaging;
    for (const auto& instruction : program_) {
      for (const std::uint64_t limb : encode(instruction).limbs)
        write(std::exchange(next, next + 1), limb);
      // The dispatch agent fills in the source and the destination.
      write(std::exchange(next, next + 1),
            ktsim::Header{{}, {}, ktsim::FlitType::kInstruction}.packed());
    }
    write(Register::kIrqEnable, ktsim::kSignalArrived);
    write(Register::kProgCred, program_.size());
    write(Register::kProgDst, cluster_.packed());
    write(Register::kProgBase, 0);
    write(Register::kProgLen, program_.size());
    write(Register::kProgKick, 1);

    while (!done_) {
      keeper_.sync();
      if (!interrupt.read()) wait(interrupt.posedge_event());
      // A signal that comes after this raises the line again.
      write(Register::kIrqStatus, ktsim::kSignalArrived);
      const auto status = ktsim::decode_register<ktsim::NodeStatus>(
          access(tlm::TLM_READ_COMMAND, ktsim::node_status_register(cluster_), 0));
      done_ = status.count == program_.size() && status.code == ktsim::SignalCode::kDone;
    }
  }

  void write(Register offset, std::uint64_t value) {
    access(tlm::TLM_WRITE_COMMAND, offset, value);
  }

  /// A register is two words, the low one first.
  std::uint64_t access(tlm::tlm_command command, Register offset, std::uint64_t value) {
    for (const unsigned half : {0U, 4U}) {
      tlm::tlm_generic_payload payload;
      payload.set_command(command);
      payload.set_address(static_cast<sc_dt::uint64>(offset) + half);
      payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value) + half);
      payload.set_data_length(4);
      payload.set_streaming_width(4);
      sc_core::sc_time delay = keeper_.get_local_time();
      socket->b_transport(payload, delay);
      if (payload.is_response_error())
        throw std::runtime_error("a register access fails: " + payload.get_response_string());
      keeper_.set_and_sync(delay + sc_core::sc_time(10, sc_core::SC_NS));
    }
    return value;
  }

  ktsim::NodeId cluster_;
  std::vector<ktsim::ClusterInstruction> program_;
  tlm_utils::tlm_quantumkeeper keeper_;
  bool done_ = false;
};

}  // namespace embedding
