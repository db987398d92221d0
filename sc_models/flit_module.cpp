// Speaks the link protocol for a part, and wakes it.
#include "sc_models/flit_module.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "isa/base/error.h"
#include "sc_models/core/crossing_timing.h"
#include "sc_models/escaped_exception.h"

namespace ktsim {

FlitPort::FlitPort(const std::string& name, FlitModule& owner, std::size_t index)
    : in((name + "_in").c_str()),
      out((name + "_out").c_str()),
      owner_(owner),
      index_(index),
      place_(owner.ports_.size()) {
  in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

Cycle FlitPort::send(const Flit& flit, Cycle cycle) {
  if (room_ == 0 || cycle <= owner_.advancing_in_) return send_alone(flit, cycle);
  if (gathered_ == 0) {
    run_from_ = cycle;
    owner_.gathering_ |= std::uint64_t{1} << place_;
  }
  run_[gathered_++] = {flit, cycle - run_from_};
  --room_;
  return cycle;
}

[[gnu::noinline]] Cycle FlitPort::send_alone(const Flit& flit, Cycle cycle) {
  send_run();
  return transport(flit, cycle, {});
}

inline void FlitPort::send_run() {
  if (const std::size_t count = std::exchange(gathered_, 0); count != 0)
    transport(run_[0].flit, run_from_, std::span(run_).subspan(1, count - 1));
}

Cycle FlitPort::transport(const Flit& flit, Cycle cycle, std::span<const LaterFlit> later) {
  FlitPool::Transaction& transaction = pool_.make(flit, later);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = owner_.clock_.until(cycle);
  const sc_core::sc_time offered = delay;
  const tlm::tlm_sync_enum status = out->nb_transport_fw(transaction, phase, delay);
  room_ = std::min(static_cast<std::size_t>(transaction.extension.granted), kLongestRun);
  if (status != tlm::TLM_COMPLETED) {
    if (phase != tlm::BEGIN_RESP) return kNever;
    phase = tlm::END_RESP;
    sc_core::sc_time ends = delay;
    out->nb_transport_fw(transaction, phase, ends);
  }
  end(transaction);
  return delay == offered && delay != owner_.clock_.lead() ? cycle : owner_.clock_.after(delay);
}

inline void FlitPort::end(tlm::tlm_generic_payload& sent) const {
  if (sent.get_response_status() < tlm::TLM_INCOMPLETE_RESPONSE) [[unlikely]] {
    throw InputError(fmt::format("{}: the receiver answers {} with {}", out.name(),
                                 to_string(flit_of(sent)), sent.get_response_string()));
  }
  sent.release();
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
  taken_ = cycle;
  respond();
}

void FlitPort::respond() {
  if (responding_ || !is_known(taken_)) return;
  tlm::tlm_generic_payload& transaction = *std::exchange(held_, nullptr);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = owner_.clock_.until(std::exchange(taken_, kNever));
  const bool is_managed = transaction.has_mm();
  responding_ = call_back(in, transaction, phase, delay) == tlm::TLM_ACCEPTED;
  if (is_managed) transaction.release();
}

tlm::tlm_sync_enum FlitPort::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) {
    responding_ = false;
    if (is_known(taken_)) {
      owner_.owes_response_ = true;
      owner_.alarm_.set(owner_.clock_.ticks());
    }
    return tlm::TLM_COMPLETED;
  }
  const Cycle offered = owner_.clock_.after(delay);
  HeaderExtension& header = header_of(transaction);
  const Cycle taken = owner_.part_->offer(index_, flit_of(transaction, &header), offered);
  if (!header.later.empty()) owner_.part_->offer_later(index_, header.later, offered);
  owner_.schedule();
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  if (!is_known(taken) || responding_) {
    if (transaction.has_mm()) transaction.acquire();
    held_ = &transaction;
    taken_ = taken;
    return tlm::TLM_ACCEPTED;
  }
  header.room = owner_.part_->room(index_);
  if (taken != offered) delay = owner_.clock_.until(taken);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum FlitPort::nb_transport_bw(tlm::tlm_generic_payload& transaction,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  end(transaction);
  if (owner_.part_ != nullptr) owner_.part_->accepted(index_, owner_.clock_.after(delay));
  owner_.schedule();
  return tlm::TLM_COMPLETED;
}

FlitModule::FlitModule(const sc_core::sc_module_name& name, Clock clock)
    : sc_core::sc_module(name), clock_(std::move(clock)) {
  SC_METHOD(advance);
  sensitive << alarm_.event();
  dont_initialize();
}

FlitPort& FlitModule::add_port(const std::string& port_name, std::size_t index) {
  return *ports_.emplace_back(std::make_unique<FlitPort>(port_name, *this, index));
}

void FlitModule::halt() {
  part_ = nullptr;
  wake_ = kLongAgo;
  alarm_.cancel();
}

void FlitModule::drop_flits() {
  for (const auto& port : ports_) {
    if (port->held_ != nullptr) port->take(clock_.now());
  }
}

void FlitModule::restart() {
  renew();
  wake_ = kNever;
}

void FlitModule::advance() {
  // Calls that come back into the part while it runs need not schedule anything.
  wake_ = kLongAgo;
  keeping_exception([this] {
    if (std::exchange(owes_response_, false)) {
      for (const auto& port : ports_) port->respond();
    }
    part_->advance(advancing_in_ = clock_.now());
    advancing_in_ = kNever;
    for (; gathering_ != 0; gathering_ &= gathering_ - 1)
      ports_[static_cast<std::size_t>(std::countr_zero(gathering_))]->send_run();
    wake_ = kNever;
    schedule();
    after_advance();
  });
}

}  // namespace ktsim
