// The platform's initiator: it stages a cluster's instructions, kicks them, and awaits them.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <stdexcept>
#include <vector>

#include "isa/agent/registers.h"
#include "isa/cluster/instruction.h"
#include "sc_models/accelerator.h"

namespace embedding {

class Cpu final : public sc_core::sc_module, private tlm::tlm_mm_interface {
 public:
  tlm_utils::simple_initiator_socket<Cpu, ktsim::kControlBits> socket{"socket"};

  Cpu(const sc_core::sc_module_name& name, const sc_core::sc_event& interrupt,
      ktsim::NodeId cluster, const std::vector<ktsim::ClusterInstruction>& program)
      : sc_core::sc_module(name), interrupt_(interrupt), cluster_(cluster), owed_(program.size()) {
    using ktsim::Register;
    Register next = Register::kStaging;
    const auto stage = [&](std::uint64_t value) {
      writes_.emplace_back(std::exchange(next, next + 1), value);
    };
    for (const auto& instruction : program) {
      for (const std::uint64_t limb : encode(instruction).limbs) stage(limb);
      // The dispatch agent fills in the source and the destination.
      stage(ktsim::Header{{}, {}, ktsim::FlitType::kInstruction}.packed());
    }
    writes_.insert(writes_.end(), {{Register::kProgCred, program.size()},
                                   {Register::kProgDst, cluster.packed()},
                                   {Register::kProgBase, 0},
                                   {Register::kProgLen, program.size()},
                                   {Register::kProgKick, 1}});
    SC_METHOD(step);
  }

  /// It has seen every instruction complete, the last with no fault.
  [[nodiscard]] bool done() const { return done_; }

 private:
  SC_HAS_PROCESS(Cpu);

  void step() {
    if (!writes_.empty()) {
      access(tlm::TLM_WRITE_COMMAND, writes_.front().first, writes_.front().second);
      writes_.pop_front();
      next_trigger(20, sc_core::SC_NS);
      return;
    }
    const auto status = ktsim::decode_register<ktsim::NodeStatus>(
        access(tlm::TLM_READ_COMMAND, ktsim::node_status_register(cluster_), 0));
    done_ = status.count == owed_ && status.code == ktsim::SignalCode::kDone;
    if (!done_) next_trigger(interrupt_);
  }

  /// The control socket completes each access in the call.
  std::uint64_t access(tlm::tlm_command command, ktsim::Register offset, std::uint64_t value) {
    tlm::tlm_generic_payload payload(this);
    payload.set_command(command);
    payload.set_address(static_cast<sc_dt::uint64>(offset));
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    payload.acquire();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    if (socket->nb_transport_fw(payload, phase, delay) != tlm::TLM_COMPLETED ||
        payload.is_response_error()) {
      throw std::runtime_error("a register access fails: " + payload.get_response_string());
    }
    payload.release();
    return value;
  }

  /// The payload is on the stack.
  void free(tlm::tlm_generic_payload* /*payload*/) override {}

  const sc_core::sc_event& interrupt_;
  ktsim::NodeId cluster_;
  std::size_t owed_;
  std::deque<std::pair<ktsim::Register, std::uint64_t>> writes_;
  bool done_ = false;
};

}  // namespace embedding
