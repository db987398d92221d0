// Answers bursts, debug accesses and DMI requests.
#include "sc_models/dram.h"

#include "sc_models/dram_channel.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

Address address_of(const tlm::tlm_generic_payload& transaction) {
  return Address::unpack(transaction.get_address());
}

/// A burst may run over the end of the space, where it wraps.
bool accepts(tlm::tlm_generic_payload& transaction, tlm::tlm_command command) {
  if (transaction.get_command() != command) {
    transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    return false;
  }
  return answer(transaction, kAddressSpace + transaction.get_data_length() - 1);
}

}  // namespace

Dram::Dram(const sc_core::sc_module_name& name, const Machine& machine, Clock clock)
    : sc_core::sc_module(name), clock_(std::move(clock)), timing_(machine, clock_.clocks()) {
  const auto serve = [this](auto& socket) {
    socket.register_b_transport(this, &Dram::b_transport);
    socket.register_transport_dbg(this, &Dram::transport_dbg);
    socket.register_get_direct_mem_ptr(this, &Dram::get_direct_mem_ptr);
  };
  serve(reads);
  serve(writes);
  serve(host);
  reads.register_nb_transport_fw(this, &Dram::take_read);
  writes.register_nb_transport_fw(this, &Dram::take_write);
  host.register_nb_transport_fw(this, &Dram::take_at_once);
  SC_METHOD(respond);
  sensitive << alarm_.event();
  dont_initialize();
}

tlm::tlm_sync_enum Dram::take_read(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) {
    responding_ = false;
    alarm_.set((sc_core::sc_time_stamp() + delay).value());
    return tlm::TLM_COMPLETED;
  }
  if (!accepts(transaction, tlm::TLM_READ_COMMAND)) return tlm::TLM_COMPLETED;
  pending_.push_back(
      {&transaction, timing_.accept_read(address_of(transaction), transaction.get_data_length(),
                                         clock_.after(delay))});
  if (pending_.size() == 1) schedule();
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

tlm::tlm_sync_enum Dram::take_write(tlm::tlm_generic_payload& transaction,
                                    tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  if (accepts(transaction, tlm::TLM_WRITE_COMMAND)) {
    timing_.memory_at(clock_.now());
    const auto* pace = transaction.get_extension<WritePace>();
    delay = clock_.until(timing_.accept_write(address_of(transaction), bytes_of(transaction),
                                              clock_.after(delay),
                                              pace != nullptr ? pace->sent : kNever));
    if (lent_) schedule();
  }
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum Dram::take_at_once(tlm::tlm_generic_payload& transaction,
                                      tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
  b_transport(transaction, delay);
  return tlm::TLM_COMPLETED;
}

void Dram::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& /*delay*/) {
  if (answer(transaction, kAddressSpace)) transport_dbg(transaction);
  transaction.set_dmi_allowed(true);
}

unsigned Dram::transport_dbg(tlm::tlm_generic_payload& transaction) {
  if (transaction.get_address() >= kAddressSpace) return 0;
  AliasedMemory& memory = timing_.memory_at(clock_.now());
  if (transaction.is_read()) memory.read(address_of(transaction), bytes_of(transaction));
  if (transaction.is_write()) memory.write(address_of(transaction), bytes_of(transaction));
  return transaction.get_data_length();
}

bool Dram::get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi) {
  if (transaction.get_address() >= kAddressSpace) return false;
  const std::span<std::byte> page = timing_.memory_at(clock_.now()).page(address_of(transaction));
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(page.data()));
  dmi.set_start_address(transaction.get_address() / page.size() * page.size());
  dmi.set_end_address(dmi.get_start_address() + page.size() - 1);
  dmi.allow_read_write();
  lent_ = true;
  schedule();
  return true;
}

void Dram::respond() {
  keeping_exception([this] {
    const Cycle now = clock_.now();
    timing_.memory_at(now);
    while (!responding_ && !pending_.empty() && pending_.front().first_beat <= now) {
      tlm::tlm_generic_payload& transaction = *pending_.front().transaction;
      pending_.pop_front();
      timing_.sample(address_of(transaction), bytes_of(transaction), now);
      tlm::tlm_phase phase = tlm::BEGIN_RESP;
      sc_core::sc_time delay = clock_.lead();
      responding_ = reads->nb_transport_bw(transaction, phase, delay) == tlm::TLM_ACCEPTED;
    }
    schedule();
  });
}

void Dram::schedule() {
  Cycle next = lent_ ? timing_.next_landing() + 1 : kNever;
  if (!responding_ && !pending_.empty()) next = std::min(next, pending_.front().first_beat);
  if (is_known(next)) alarm_.set(clock_.ticks_of(next));
}

}  // namespace ktsim
