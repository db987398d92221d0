// Forwards a link's calls and reports each flit that is taken.
#include "sc_models/mesh_link.h"

namespace ktsim {

MeshLink::MeshLink(const sc_core::sc_module_name& name, const Context& context, const Link& link)
    : sc_core::sc_module(name),
      context_(context),
      link_(link),
      clock_(context),
      jitter_(context.machine(), link.index) {
  in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

tlm::tlm_sync_enum MeshLink::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  const bool offers = phase == tlm::BEGIN_REQ;
  const sc_core::sc_time annotated = delay;
  if (const Cycles stall = offers ? jitter_.next() : 0; stall != 0) {
    delay = clock_.until(clock_.after(delay) + stall);
  }
  if (offers && context_.observed<FlitOffered>()) {
    context_.emit(FlitOffered{clock_.after(delay), link_, flit_of(transaction)});
  }
  const tlm::tlm_sync_enum status = out->nb_transport_fw(transaction, phase, delay);
  if (offers && (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP)) {
    observe(transaction, delay);
  }
  if (status == tlm::TLM_ACCEPTED) delay = annotated;
  return status;
}

tlm::tlm_sync_enum MeshLink::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_RESP) observe(transaction, delay);
  return call_back(in, transaction, phase, delay);
}

void MeshLink::observe(const tlm::tlm_generic_payload& transaction,
                       const sc_core::sc_time& delay) const {
  if (context_.observed<FlitMoved>()) {
    context_.emit(FlitMoved{clock_.after(delay), link_, flit_of(transaction)});
  }
}

}  // namespace ktsim
