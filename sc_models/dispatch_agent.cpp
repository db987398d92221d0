// Turns control transactions into register accesses.
#include "sc_models/dispatch_agent.h"

#include <cstring>
#include <limits>

#include "isa/agent/mover_registers.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

bool covers_whole_registers(const tlm::tlm_generic_payload& transaction) {
  return transaction.get_address() % kRegisterBytes == 0 &&
         transaction.get_data_length() % kRegisterBytes == 0;
}

/// Calls `access(offset, value)` for each register, and stores the value back for a read.
template <class Access>
void for_each_register(tlm::tlm_generic_payload& transaction, Access access) {
  auto offset = static_cast<Register>(static_cast<std::uint16_t>(transaction.get_address()));
  for (auto bytes = bytes_of(transaction); !bytes.empty(); bytes = bytes.subspan(kRegisterBytes)) {
    std::uint64_t value = 0;
    if (transaction.is_write()) std::memcpy(&value, bytes.data(), kRegisterBytes);
    access(offset, value);
    if (transaction.is_read()) std::memcpy(bytes.data(), &value, kRegisterBytes);
    offset = offset + 1;
  }
}

}  // namespace

DispatchAgent::DispatchAgent(const sc_core::sc_module_name& name, const Context& context,
                             AuxiliaryRegisters& auxiliary, sc_core::sc_event& status_changed)
    : FlitModule(name, Clock(context, Domain::kAgent)),
      mesh(add_port("mesh", 0)),
      timing_(context, mesh),
      auxiliary_(auxiliary),
      status_changed_(status_changed) {
  drive(timing_);
  control.register_b_transport(this, &DispatchAgent::b_transport);
  control.register_nb_transport_fw(this, &DispatchAgent::nb_transport_fw);
  control.register_transport_dbg(this, &DispatchAgent::transport_dbg);
}

void DispatchAgent::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  if (!answer(transaction, std::numeric_limits<std::uint64_t>::max())) return;
  if (!covers_whole_registers(transaction)) {
    transaction.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    return;
  }
  for_each_register(transaction, [&](Register offset, std::uint64_t& value) {
    if (transaction.is_read()) {
      value = is_auxiliary_status(offset) ? auxiliary_.status(offset)
                                          : timing_.read(offset, clock().now());
    } else if (transaction.is_write() && is_command(offset)) {
      auxiliary_.command(offset, value, clock().after(delay));
    } else if (transaction.is_write()) {
      timing_.write(offset, value, clock().after(delay));
    }
  });
  schedule();
}

tlm::tlm_sync_enum DispatchAgent::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                                  tlm::tlm_phase& /*phase*/,
                                                  sc_core::sc_time& delay) {
  b_transport(transaction, delay);
  return tlm::TLM_COMPLETED;
}

unsigned DispatchAgent::transport_dbg(tlm::tlm_generic_payload& transaction) {
  if (!transaction.is_read() || !covers_whole_registers(transaction)) return 0;
  for_each_register(transaction, [&](Register offset, std::uint64_t& value) {
    value = is_auxiliary_status(offset) ? auxiliary_.status(offset) : timing_.state().read(offset);
  });
  return transaction.get_data_length();
}

void DispatchAgent::after_advance() {
  if (changes_announced_ == timing_.changes()) return;
  changes_announced_ = timing_.changes();
  status_changed_.notify();
}

}  // namespace ktsim
