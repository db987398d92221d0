// The platform's memory: a target in front of an array of bytes, with all four phases.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/peq_with_get.h>

#include <cstring>
#include <span>

namespace embedding {

/// It ends each request at once, and moves the data when it responds.
class MemoryPort final : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<MemoryPort, 64> socket{"socket"};

  MemoryPort(const sc_core::sc_module_name& name, std::span<std::byte> bytes,
             const sc_core::sc_time& latency)
      : sc_core::sc_module(name), bytes_(bytes), latency_(latency) {
    socket.register_nb_transport_fw(this, &MemoryPort::forward);
    socket.register_b_transport(this, &MemoryPort::blocking);
    SC_METHOD(respond);
    sensitive << due_.get_event() << response_ended_;
    dont_initialize();
  }

 private:
  SC_HAS_PROCESS(MemoryPort);

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
      responding_ = false;
      response_ended_.notify(delay);
      return tlm::TLM_COMPLETED;
    }
    due_.notify(payload, delay + latency_);
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void blocking(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    access(payload);
    delay += latency_;
  }

  void respond() {
    while (!responding_) {
      tlm::tlm_generic_payload* payload = due_.get_next_transaction();
      if (payload == nullptr) return;
      access(*payload);
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_core::sc_time delay;
      responding_ = socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED;
    }
  }

  void access(tlm::tlm_generic_payload& payload) {
    const sc_dt::uint64 address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address > bytes_.size() || length > bytes_.size() - address) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    } else if (payload.get_byte_enable_ptr() != nullptr || payload.get_streaming_width() < length) {
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    } else {
      if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes_[address], length);
      if (payload.is_write()) std::memcpy(&bytes_[address], payload.get_data_ptr(), length);
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
  }

  std::span<std::byte> bytes_;
  sc_core::sc_time latency_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> due_{"due"};
  sc_core::sc_event response_ended_;
  bool responding_ = false;
};

}  // namespace embedding
