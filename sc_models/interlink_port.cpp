// Carries packets and credit between two memory agents.
#include "sc_models/interlink_port.h"

#include <utility>

namespace ktsim {

InterlinkPort::InterlinkPort(const std::string& name, const Context& context, Received received)
    : out_((name + "_out").c_str()),
      in_((name + "_in").c_str()),
      clock_(context, Domain::kAgent),
      received_(std::move(received)) {
  in_.register_b_transport(this, &InterlinkPort::b_transport);
}

void InterlinkPort::bind(InterlinkPort& other) {
  out_.bind(other.in_);
  other.out_.bind(in_);
}

void InterlinkPort::send(InterlinkExtension message, Cycle cycle) {
  sc_core::sc_time delay = clock_.until(cycle);
  transaction_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  transaction_.set_extension(&message);
  out_->b_transport(transaction_, delay);
  transaction_.clear_extension(&message);
}

void InterlinkPort::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  received_(*transaction.get_extension<InterlinkExtension>(), clock_.after(delay));
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
}

}  // namespace ktsim
