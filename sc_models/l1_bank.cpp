// Turns transactions into accesses of the RAMs, and their answers into delays.
#include "sc_models/l1_bank.h"

#include <algorithm>

#include "sc_models/payload.h"

namespace ktsim {

L1Bank::L1Bank(const sc_core::sc_module_name& name, const Context& context, BankId side)
    : BankModel(name), clock_(context, context.domain_of(side.node)), bank_(context, side) {
  socket.register_b_transport(this, &L1Bank::b_transport);
  socket.register_transport_dbg(this, &L1Bank::transport_dbg);
  socket.register_get_direct_mem_ptr(this, &L1Bank::get_direct_mem_ptr);
}

void L1Bank::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  auto* extension = transaction.get_extension<BankAccessExtension>();
  if (extension == nullptr || transaction.get_command() == tlm::TLM_IGNORE_COMMAND)
    return transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  if (!answer(transaction, bank_.storage().size())) return;
  BankAccess access = extension->access;
  if (extension->lent == nullptr) {
    // A module in between may have moved it.
    const auto index = static_cast<int>(transaction.get_address() / bank_.shape().entry_bytes);
    access.bank = index / bank_.shape().entries;
    access.first_entry = index % bank_.shape().entries;
  }
  if (transaction.is_write()) {
    const Service service = bank_.serve_write(access, bytes_of(transaction), extension->reads);
    extension->held = service.held;
    if (service.delay != 0) delay += clock_.length_of(service.delay);
    return;
  }
  const Fetched fetched = bank_.serve_read(access);
  if (extension->lent != nullptr) {
    *extension->lent = fetched.bank;
  } else {
    transport_dbg(transaction);
  }
}

unsigned L1Bank::transport_dbg(tlm::tlm_generic_payload& transaction) {
  const std::span<std::byte> storage = bank_.storage();
  const std::size_t first = std::min<std::size_t>(transaction.get_address(), storage.size());
  const std::size_t size =
      std::min<std::size_t>(transaction.get_data_length(), storage.size() - first);
  if (transaction.is_read()) {
    std::ranges::copy(storage.subspan(first, size), bytes_of(transaction).begin());
  } else if (transaction.is_write()) {
    std::ranges::copy(bytes_of(transaction).first(size), storage.subspan(first).begin());
  }
  return static_cast<unsigned>(size);
}

bool L1Bank::get_direct_mem_ptr(tlm::tlm_generic_payload& /*transaction*/, tlm::tlm_dmi& dmi) {
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(bank_.storage().data()));
  dmi.set_start_address(0);
  dmi.set_end_address(bank_.storage().size() - 1);
  dmi.allow_read();
  return true;
}

}  // namespace ktsim
