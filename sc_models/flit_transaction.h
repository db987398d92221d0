// A flit as a TLM-2.0 transaction.
#pragma once

#include <cstring>
#include <memory>
#include <tlm>
#include <vector>

#include "isa/flit/flit.h"

namespace ktsim {

// A flit is a 32-byte write under the base protocol, with its header in an extension. The sender
// calls `nb_transport_fw` with `BEGIN_REQ`, annotated with the cycle from which the flit is valid.
// The receiver completes at once, annotated with the cycle in which it takes the flit. If it cannot
// tell that yet, it accepts, and says so later with `BEGIN_RESP`.
inline constexpr unsigned kLinkBits = 8 * kWordBytes;
using FlitInitiatorSocket = tlm::tlm_initiator_socket<kLinkBits>;
using FlitTargetSocket = tlm::tlm_target_socket<kLinkBits>;

struct HeaderExtension : tlm::tlm_extension<HeaderExtension> {
  Header header;
  Origin origin;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new HeaderExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const HeaderExtension&>(other);
  }
};

[[noreturn]] void refuse_as_flit();

/// Throws `InputError` if the transaction is no flit.
[[gnu::always_inline]] inline Flit flit_of(const tlm::tlm_generic_payload& transaction) {
  const auto* extension = transaction.get_extension<HeaderExtension>();
  if (extension == nullptr || transaction.get_data_length() != kWordBytes) refuse_as_flit();
  Flit flit{extension->header, {}, extension->origin};
  std::memcpy(flit.payload.bytes().data(), transaction.get_data_ptr(), kWordBytes);
  return flit;
}

/// Transactions come back to it when their last holder releases them.
class FlitPool final : private tlm::tlm_mm_interface {
 public:
  /// A transaction that carries `flit`, acquired once.
  tlm::tlm_generic_payload& make(const Flit& flit);

 private:
  struct Transaction : tlm::tlm_generic_payload {
    explicit Transaction(tlm::tlm_mm_interface& pool);

    Word payload;
    HeaderExtension* extension;  ///< Owned by the base class.
  };

  void free(tlm::tlm_generic_payload* transaction) override;

  std::vector<std::unique_ptr<Transaction>> all_;
  std::vector<Transaction*> free_;
};

/// The parts of the forward and backward interfaces that a link has no use for.
class FlitTransport : public tlm::tlm_fw_transport_if<>, public tlm::tlm_bw_transport_if<> {
 public:
  /// Back-pressure cannot block the caller, so this answers with a command error.
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& /*delay*/) final {
    transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*transaction*/, tlm::tlm_dmi& /*dmi*/) final {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*transaction*/) final { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) final {}
};

}  // namespace ktsim
