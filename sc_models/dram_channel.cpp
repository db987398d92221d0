// Follows the base protocol's phases for each burst.
#include "sc_models/dram_channel.h"

#include <fmt/format.h>

#include <utility>

#include "isa/base/error.h"
#include "sc_models/payload.h"

namespace ktsim {

DramChannel::DramChannel(const char* name, const Context& context, tlm::tlm_command command,
                         Answered answered, sc_core::sc_event& release)
    : socket(name),
      clock_(context, Domain::kDram),
      command_(command),
      answered_(std::move(answered)),
      release_(release) {
  socket.register_nb_transport_bw(this, &DramChannel::nb_transport_bw);
}

void DramChannel::request(std::size_t requester, Address address, std::span<const std::byte> bytes,
                          Cycle cycle, Cycle sent) {
  if (free_.empty()) {
    tlm::tlm_mm_interface* manager = this;
    free_.push_back(all_.emplace_back(std::make_unique<Burst>(manager)).get());
  }
  Burst& burst = *free_.back();
  free_.pop_back();
  prepare(burst, command_, address.value, bytes);
  burst.set_dmi_allowed(false);
  burst.requester = requester;
  burst.cycle = cycle;
  burst.pace->sent = sent;
  burst.acquire();
  waiting_.push_back(&burst);
  send_waiting();
}

void DramChannel::send_waiting() {
  while (requesting_ == nullptr && !waiting_.empty()) {
    Burst& burst = *waiting_.front();
    waiting_.pop_front();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = clock_.until(std::max(burst.cycle, request_ended_));
    const tlm::tlm_sync_enum status = socket->nb_transport_fw(burst, phase, delay);
    if (status == tlm::TLM_COMPLETED) {
      finish(burst, delay);
    } else if (phase == tlm::BEGIN_RESP) {
      phase = tlm::END_RESP;
      socket->nb_transport_fw(burst, phase, delay);
      finish(burst, delay);
    } else if (phase == tlm::END_REQ) {
      request_ended_ = clock_.after(delay);
    } else {
      requesting_ = &burst;
    }
  }
}

tlm::tlm_sync_enum DramChannel::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                                tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (&transaction == requesting_) {
    requesting_ = nullptr;
    request_ended_ = clock_.after(delay);
    release_.notify(sc_core::SC_ZERO_TIME);
  }
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  finish(static_cast<Burst&>(transaction), delay);
  return tlm::TLM_COMPLETED;
}

void DramChannel::finish(Burst& burst, const sc_core::sc_time& delay) {
  if (burst.is_response_error()) {
    throw InputError(fmt::format("{}: the memory answers the burst at {:#x} with {}", socket.name(),
                                 burst.get_address(), burst.get_response_string()));
  }
  answered_(burst.requester, clock_.after(delay));
  burst.release();
}

void DramChannel::free(tlm::tlm_generic_payload* transaction) {
  transaction->reset();
  free_.push_back(static_cast<Burst*>(transaction));
}

}  // namespace ktsim
