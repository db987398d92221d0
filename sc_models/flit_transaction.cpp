// Packs flits into pooled transactions.
#include "sc_models/flit_transaction.h"

#include <utility>

#include "isa/base/error.h"
#include "sc_models/base_protocol.h"

namespace ktsim {

void refuse_as_flit() {
  throw InputError("a transaction on a mesh link needs a HeaderExtension and 32 bytes of data");
}

FlitPool::Transaction::Transaction(tlm::tlm_mm_interface* pool) : tlm::tlm_generic_payload(pool) {
  set_extension(&extension);
}

struct FlitTransport::Blocked {
  sc_core::sc_event answered;
  sc_core::sc_time taken;
};

void FlitTransport::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  if (nb_transport_fw(transaction, phase, delay) == tlm::TLM_COMPLETED) return;
  if (phase == tlm::BEGIN_RESP) {
    nb_transport_fw(transaction, phase = tlm::END_RESP, delay);
    return;
  }
  Blocked blocked;
  blocked_ = &blocked;
  sc_core::wait(blocked.answered);
  delay = time_until(blocked.taken);
}

tlm::tlm_sync_enum FlitTransport::call_back(FlitTargetSocket& socket,
                                            tlm::tlm_generic_payload& transaction,
                                            tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (blocked_ == nullptr) return socket->nb_transport_bw(transaction, phase, delay);
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  blocked_->taken = sc_core::sc_time_stamp() + delay;
  std::exchange(blocked_, nullptr)->answered.notify(sc_core::SC_ZERO_TIME);
  return tlm::TLM_COMPLETED;
}

}  // namespace ktsim
