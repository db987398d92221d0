// A bank of a unit's L1, as a TLM-2.0 target, and the socket through which the unit reaches it.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "isa/unit/bank.h"

namespace ktsim {

/// The entries and the cycles of an access. A sweep is evaluated lazily, so its reads lie in the
/// past, which no annotated delay can say.
struct BankAccessExtension : tlm::tlm_extension<BankAccessExtension> {
  BankAccess access;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new BankAccessExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    access = static_cast<const BankAccessExtension&>(other).access;
  }
};

/// Addresses count bytes of `Entry` in a cluster, and of `Word` in a vector core. A write carries
/// its entry. A read is a `TLM_IGNORE_COMMAND` that names a range, whose bytes the unit then takes
/// through DMI. Both need the extension; anyone else uses `transport_dbg`.
class L1Bank final : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<L1Bank> socket{"socket"};

  L1Bank(const sc_core::sc_module_name& name, const Context& context, BankId id);

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi);

  Bank bank_;
};

/// A bank together with the socket that a unit's module has for it.
class AttachedBank final : public BankPort {
 public:
  AttachedBank(const std::string& name, const Context& context, BankId id);

  [[nodiscard]] L1Bank& module() { return bank_; }

  void write(const BankAccess& access, std::span<const std::byte> bytes) override;
  const std::byte* read(const BankAccess& access) override;

 private:
  void transport(const BankAccess& access);

  L1Bank bank_;
  tlm_utils::simple_initiator_socket<AttachedBank> socket_;
  tlm::tlm_generic_payload transaction_;
  BankAccessExtension* extension_;  ///< Owned by the transaction.
  tlm::tlm_dmi dmi_;
};

}  // namespace ktsim
