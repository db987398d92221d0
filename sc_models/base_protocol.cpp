// Follows each transaction's phases, by either path.
#include "sc_models/base_protocol.h"

#include <algorithm>
#include <utility>

namespace ktsim {

void Requester::request(tlm::tlm_generic_payload& transaction, const sc_core::sc_time& delay) {
  waiting_.push_back({&transaction, sc_core::sc_time_stamp() + delay});
  send_waiting();
}

void Requester::send_waiting() {
  while (requesting_ == nullptr && !waiting_.empty()) {
    const auto [transaction, due] = waiting_.front();
    waiting_.pop_front();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = time_until(std::max(due, request_ended_));
    const tlm::tlm_sync_enum status = port_->nb_transport_fw(*transaction, phase, delay);
    if (status == tlm::TLM_COMPLETED) {
      answered_(*transaction, delay);
    } else if (phase == tlm::BEGIN_RESP) {
      sc_core::sc_time ends = delay;
      port_->nb_transport_fw(*transaction, phase = tlm::END_RESP, ends);
      answered_(*transaction, delay);
    } else if (phase == tlm::END_REQ) {
      request_ended_ = sc_core::sc_time_stamp() + delay;
    } else {
      requesting_ = transaction;
    }
  }
}

tlm::tlm_sync_enum Requester::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                              tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (&transaction == requesting_) {
    requesting_ = nullptr;
    request_ended_ = sc_core::sc_time_stamp() + delay;
    may_send_.notify(sc_core::SC_ZERO_TIME);
  }
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  answered_(transaction, delay);
  phase = tlm::END_RESP;
  return tlm::TLM_UPDATED;
}

void Responder::respond(tlm::tlm_generic_payload& transaction) {
  waiting_.push_back(&transaction);
  send_waiting();
}

void Responder::send_waiting() {
  while (responding_ == nullptr && !waiting_.empty()) {
    responding_ = waiting_.front();
    waiting_.pop_front();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    if (port_->nb_transport_bw(*responding_, phase, delay) != tlm::TLM_ACCEPTED)
      std::exchange(responding_, nullptr)->release();
  }
}

tlm::tlm_sync_enum Responder::end_response(const sc_core::sc_time& delay) {
  if (responding_ != nullptr) std::exchange(responding_, nullptr)->release();
  may_send_.notify(delay);
  return tlm::TLM_COMPLETED;
}

}  // namespace ktsim
