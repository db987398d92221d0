// Helpers for the generic payload.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tlm>
#include <vector>

namespace ktsim {

/// Sets the fields of a plain read or write of `bytes`.
inline void prepare(tlm::tlm_generic_payload& transaction, tlm::tlm_command command,
                    std::uint64_t address, std::span<const std::byte> bytes) {
  transaction.set_command(command);
  transaction.set_address(address);
  // The generic payload has no constant data pointer, though a write only reads through it.
  transaction.set_data_ptr(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data())));
  transaction.set_data_length(static_cast<unsigned>(bytes.size()));
  transaction.set_streaming_width(static_cast<unsigned>(bytes.size()));
  transaction.set_byte_enable_ptr(nullptr);
  transaction.set_dmi_allowed(false);
  transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// Only a thread may wait.
inline bool in_thread() {
  return sc_core::sc_get_status() == sc_core::SC_RUNNING &&
         sc_core::sc_get_current_process_handle().proc_kind() != sc_core::SC_METHOD_PROC_;
}

/// Transactions come back to it when their last holder releases them. `Transaction` derives from
/// the generic payload, and is constructed from the pool.
template <class Transaction>
class PayloadPool final : private tlm::tlm_mm_interface {
 public:
  /// It has been acquired once.
  Transaction& take() {
    if (free_.empty()) grow();
    Transaction& transaction = *free_.back();
    free_.pop_back();
    transaction.acquire();
    return transaction;
  }

 private:
  [[gnu::noinline]] void grow() {
    tlm::tlm_mm_interface* manager = this;
    free_.push_back(all_.emplace_back(std::make_unique<Transaction>(manager)).get());
  }
  void free(tlm::tlm_generic_payload* transaction) override {
    transaction->reset();
    free_.push_back(static_cast<Transaction*>(transaction));
  }

  std::vector<std::unique_ptr<Transaction>> all_;
  std::vector<Transaction*> free_;
};

inline std::span<std::byte> bytes_of(const tlm::tlm_generic_payload& transaction) {
  return {reinterpret_cast<std::byte*>(transaction.get_data_ptr()), transaction.get_data_length()};
}

/// Sets the response for a target of `size` bytes that has neither byte enables nor streaming, and
/// says whether the transaction can go ahead.
inline bool answer(tlm::tlm_generic_payload& transaction, std::uint64_t size) {
  const std::uint64_t length = transaction.get_data_length();
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  if (transaction.get_address() >= size || length > size - transaction.get_address()) {
    status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  } else if (transaction.get_byte_enable_ptr() != nullptr) {
    status = tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  } else if (length == 0 || transaction.get_streaming_width() < length) {
    status = tlm::TLM_BURST_ERROR_RESPONSE;
  }
  transaction.set_response_status(status);
  return transaction.is_response_ok();
}

}  // namespace ktsim
