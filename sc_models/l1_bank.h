// The banks of one side of a unit's L1 with their RAMs and ports, as a TLM-2.0 target.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include "sc_models/bank_model.h"
#include "sc_models/clock.h"

namespace ktsim {

/// A write carries one entry, and a read any run of them. Both need the extension; anyone else uses
/// `transport_dbg`, or DMI to read.
class L1Bank final : public BankModel {
 public:
  tlm_utils::passthrough_target_socket<L1Bank> socket{"socket"};

  L1Bank(const sc_core::sc_module_name& name, const Context& context, BankId side);

  [[nodiscard]] std::span<std::byte> storage() { return bank_.storage(); }
  tlm::tlm_target_socket<>& target() override { return socket; }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& transaction, tlm::tlm_dmi& dmi);

  Clock clock_;
  Bank bank_;
};

}  // namespace ktsim
