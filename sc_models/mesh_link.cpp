// Forwards a link's calls and reports each flit that is taken.
#include "sc_models/mesh_link.h"

namespace ktsim {

MeshLink::MeshLink(const sc_core::sc_module_name& name, const Context& context, const Link& link,
                   bool carries_runs)
    : sc_core::sc_module(name),
      context_(context),
      link_(link),
      clock_(context),
      jitter_(context.machine(), link.index),
      carries_runs_(carries_runs && context.machine().shake_seed == 0) {
  in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

tlm::tlm_sync_enum MeshLink::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return out->nb_transport_fw(transaction, phase, delay);
  HeaderExtension& header = header_of(transaction);
  const sc_core::sc_time annotated = delay;
  if (const Cycles stall = jitter_.next(); stall != 0)
    delay = clock_.until(clock_.after(delay) + stall);
  if (context_.observed<FlitOffered>()) [[unlikely]] {
    RunMoved{clock_.after(delay), link_, flit_of(transaction), header.later}.for_each(
        [this](const FlitMoved& each) {
          context_.emit(FlitOffered{each.cycle, link_, each.flit});
        });
  }
  const tlm::tlm_sync_enum status = out->nb_transport_fw(transaction, phase, delay);
  if (status == tlm::TLM_COMPLETED || phase == tlm::BEGIN_RESP) observe(transaction, header, delay);
  if (status == tlm::TLM_ACCEPTED) delay = annotated;
  if (carries_runs_) header.granted = header.room;
  return status;
}

tlm::tlm_sync_enum MeshLink::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_RESP) observe(transaction, header_of(transaction), delay);
  return call_back(in, transaction, phase, delay);
}

[[gnu::always_inline]] inline void MeshLink::observe(const tlm::tlm_generic_payload& transaction,
                                                     const HeaderExtension& header,
                                                     const sc_core::sc_time& delay) const {
  const Flit flit = flit_of(transaction, &header);
  const RunMoved run{clock_.after(delay), link_, flit, header.later};
  context_.emit(run);
  if (context_.observed<FlitMoved>()) [[unlikely]]
    run.for_each([this](const FlitMoved& each) { context_.emit(each); });
}

}  // namespace ktsim
