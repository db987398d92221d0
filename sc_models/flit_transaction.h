// A flit as a TLM-2.0 transaction.
#pragma once

#include <cstring>
#include <tlm>

#include "isa/events/events.h"
#include "isa/flit/flit.h"
#include "sc_models/payload.h"

namespace ktsim {

// A flit is a 32-byte write under the base protocol, with its header in an extension. The sender
// calls `nb_transport_fw` with `BEGIN_REQ`, annotated with the cycle from which the flit is valid.
// The receiver completes at once, annotated with the cycle in which it takes the flit. If it cannot
// tell that yet, it accepts, and says so later with `BEGIN_RESP`. The protocol's other ways work
// too.
inline constexpr unsigned kLinkBits = 8 * kWordBytes;
using FlitInitiatorSocket = tlm::tlm_initiator_socket<kLinkBits>;
using FlitTargetSocket = tlm::tlm_target_socket<kLinkBits>;

struct HeaderExtension : tlm::tlm_extension<HeaderExtension> {
  Header header;
  Origin origin;

  // Between two of ktsim's own modules, one transaction can carry a run of flits. A receiver says
  // for how many more it has `room` whenever they come, and its link passes that on as `granted`.
  // The sender of so many knows that each is taken as it is offered, and needs no answer.
  int room = 0;
  int granted = 0;
  std::span<const LaterFlit> later;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new HeaderExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const HeaderExtension&>(other);
  }
};

[[noreturn]] void refuse_as_flit();

/// Both throw `InputError` if the transaction is no flit.
[[gnu::always_inline]] inline HeaderExtension& header_of(
    const tlm::tlm_generic_payload& transaction) {
  auto* extension = transaction.get_extension<HeaderExtension>();
  if (extension == nullptr || transaction.get_data_length() != kWordBytes) refuse_as_flit();
  return *extension;
}
[[gnu::always_inline]] inline Flit flit_of(const tlm::tlm_generic_payload& transaction,
                                           const HeaderExtension* known = nullptr) {
  const HeaderExtension& extension = known != nullptr ? *known : header_of(transaction);
  Flit flit{extension.header, {}, extension.origin};
  std::memcpy(flit.payload.bytes().data(), transaction.get_data_ptr(), kWordBytes);
  return flit;
}

/// Transactions come back to it when their last holder releases them.
class FlitPool final {
 public:
  struct Transaction : tlm::tlm_generic_payload {
    explicit Transaction(tlm::tlm_mm_interface* pool);
    ~Transaction() override { clear_extension(&extension); }

    Word payload;
    HeaderExtension extension;
  };

  /// A transaction that carries `flit`, acquired once.
  [[gnu::always_inline]] Transaction& make(const Flit& flit,
                                           std::span<const LaterFlit> later = {}) {
    Transaction& transaction = pool_.take();
    HeaderExtension& extension = transaction.extension;
    extension.header = flit.header;
    extension.origin = flit.origin;
    extension.room = extension.granted = 0;
    extension.later = later;
    transaction.payload = flit.payload;
    prepare(transaction, tlm::TLM_WRITE_COMMAND, 0, transaction.payload.bytes());
    return transaction;
  }

 private:
  PayloadPool<Transaction> pool_;
};

/// All of the forward and backward interfaces but the two non-blocking calls.
class FlitTransport : public tlm::tlm_fw_transport_if<>, public tlm::tlm_bw_transport_if<> {
 public:
  /// It returns once it is known when the flit is taken, which the delay then says.
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) final;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*transaction*/, tlm::tlm_dmi& /*dmi*/) final {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*transaction*/) final { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) final {}

 protected:
  /// A backward call on `socket`, unless the sender waits in `b_transport`.
  tlm::tlm_sync_enum call_back(FlitTargetSocket& socket, tlm::tlm_generic_payload& transaction,
                               tlm::tlm_phase& phase, sc_core::sc_time& delay);

 private:
  struct Blocked;

  Blocked* blocked_ = nullptr;
};

}  // namespace ktsim
