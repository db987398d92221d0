// Carries a unit's L1 accesses over a socket.
#include "sc_models/l1_bank.h"

#include <algorithm>

#include "sc_models/payload.h"

namespace ktsim {

L1Bank::L1Bank(const sc_core::sc_module_name& name, const Context& context, BankId id)
    : sc_core::sc_module(name), bank_(context, id) {
  socket.register_b_transport(this, &L1Bank::b_transport);
  socket.register_transport_dbg(this, &L1Bank::transport_dbg);
  socket.register_get_direct_mem_ptr(this, &L1Bank::get_direct_mem_ptr);
}

void L1Bank::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& /*delay*/) {
  const auto* extension = transaction.get_extension<BankAccessExtension>();
  if (extension == nullptr || transaction.is_read()) {
    transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  } else if (!transaction.is_write()) {
    bank_.read(extension->access);
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  } else if (answer(transaction, bank_.storage().size())) {
    BankAccess access = extension->access;
    access.first_entry = static_cast<int>(transaction.get_address() / bank_.entry_bytes());
    bank_.write(access, bytes_of(transaction));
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

AttachedBank::AttachedBank(const std::string& name, const Context& context, BankId id)
    : bank_(name.c_str(), context, id),
      socket_((name + "_socket").c_str()),
      extension_(new BankAccessExtension) {
  transaction_.set_extension(extension_);
  socket_.bind(bank_.socket);
}

void AttachedBank::write(const BankAccess& access, std::span<const std::byte> bytes) {
  prepare(transaction_, tlm::TLM_WRITE_COMMAND,
          static_cast<std::size_t>(access.first_entry) * bytes.size(), bytes);
  transport(access);
}

const std::byte* AttachedBank::read(const BankAccess& access) {
  prepare(transaction_, tlm::TLM_IGNORE_COMMAND, 0, {});
  transport(access);
  if (dmi_.get_dmi_ptr() == nullptr) {
    transaction_.set_read();
    socket_->get_direct_mem_ptr(transaction_, dmi_);
  }
  return reinterpret_cast<const std::byte*>(dmi_.get_dmi_ptr());
}

void AttachedBank::transport(const BankAccess& access) {
  extension_->access = access;
  sc_core::sc_time delay;
  socket_->b_transport(transaction_, delay);
}

}  // namespace ktsim
