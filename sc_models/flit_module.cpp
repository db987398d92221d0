// Speaks the link protocol for a part, and wakes it.
#include "sc_models/flit_module.h"

#include <utility>

#include "sc_models/core/crossing_timing.h"
#include "sc_models/escaped_exception.h"

namespace ktsim {

FlitPort::FlitPort(const std::string& name, FlitModule& owner, std::size_t index)
    : in((name + "_in").c_str()), out((name + "_out").c_str()), owner_(owner), index_(index) {
  in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

Cycle FlitPort::send(const Flit& flit, Cycle cycle) {
  tlm::tlm_generic_payload& transaction = pool_.make(flit);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = owner_.clock_.until(cycle);
  const sc_core::sc_time offered = delay;
  const tlm::tlm_sync_enum status = out->nb_transport_fw(transaction, phase, delay);
  if (status != tlm::TLM_COMPLETED) {
    if (phase != tlm::BEGIN_RESP) return kNever;
    phase = tlm::END_RESP;
    out->nb_transport_fw(transaction, phase, delay);
  }
  transaction.release();
  return delay == offered && delay.value() != 0 ? cycle : owner_.clock_.after(delay);
}

Cycle FlitPort::room_at(const Flit& flit) const {
  return crossing_ != nullptr ? crossing_->room_at(flit) : kLongAgo;
}

void FlitPort::watch(CrossingTiming& crossing) {
  crossing_ = &crossing;
  crossing.tell_of_room([this](Cycle cycle) {
    owner_.part_->room_changed(cycle);
    owner_.schedule();
  });
}

void FlitPort::take(Cycle cycle) {
  tlm::tlm_generic_payload& transaction = *std::exchange(held_, nullptr);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = owner_.clock_.until(cycle);
  in->nb_transport_bw(transaction, phase, delay);
}

tlm::tlm_sync_enum FlitPort::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
  const Cycle offered = owner_.clock_.after(delay);
  const Cycle taken = owner_.part_->offer(index_, flit_of(transaction), offered);
  owner_.schedule();
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  if (!is_known(taken)) {
    held_ = &transaction;
    return tlm::TLM_ACCEPTED;
  }
  if (taken != offered) delay = owner_.clock_.until(taken);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum FlitPort::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  owner_.part_->accepted(index_, owner_.clock_.after(delay));
  owner_.schedule();
  transaction.release();
  return tlm::TLM_COMPLETED;
}

FlitModule::FlitModule(const sc_core::sc_module_name& name, Clock clock)
    : sc_core::sc_module(name), clock_(std::move(clock)) {
  SC_METHOD(advance);
  sensitive << due_;
  dont_initialize();
}

FlitPort& FlitModule::add_port(const std::string& port_name, std::size_t index) {
  return *ports_.emplace_back(std::make_unique<FlitPort>(port_name, *this, index));
}

void FlitModule::advance() {
  // Calls that come back into the part while it runs need not schedule anything.
  wake_ = kLongAgo;
  keeping_exception([this] {
    part_->advance(clock_.now());
    wake_ = kNever;
    schedule();
    after_advance();
  });
}

}  // namespace ktsim
