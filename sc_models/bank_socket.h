// The socket through which a unit reaches one side of its L1, and the model that is bound to it.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include "sc_models/bank_model.h"
#include "sc_models/clock.h"

namespace ktsim {

class BankSocket final : public BankPort {
 public:
  BankSocket(const Context& context, BankId side, const MakeBank& make);

  Service serve_write(const BankAccess& access, std::span<const std::byte> bytes,
                      const ReadSchedule* reads) override;
  Fetched serve_read(const BankAccess& access) override;
  /// Empty if the model is a user's.
  [[nodiscard]] std::span<std::byte> storage();

 private:
  /// Returns the delay. Throws `InputError` for an error response.
  Cycles transport(tlm::tlm_command command, const BankAccess& access,
                   std::span<const std::byte> bytes);
  [[nodiscard]] std::size_t offset_of(int bank, int entry) const {
    return static_cast<std::size_t>(shape().index_of(bank, entry)) * shape().entry_bytes;
  }

  Clock clock_;
  std::unique_ptr<BankModel> model_;
  tlm_utils::simple_initiator_socket<BankSocket> socket_;
  tlm::tlm_generic_payload transaction_;
  BankAccessExtension* extension_;  ///< Owned by the transaction.
  BankBytes fetched_;               ///< Where reads arrive, unless their bytes are lent.
  const std::byte* lent_ = nullptr;
};

}  // namespace ktsim
