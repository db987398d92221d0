// Carries a unit's L1 accesses as transactions, and brings their answers back.
#include "sc_models/bank_socket.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/base/error.h"
#include "sc_models/core/module_names.h"
#include "sc_models/l1_bank.h"
#include "sc_models/payload.h"

namespace ktsim {

BankSocket::BankSocket(const Context& context, BankId side, const MakeBank& make)
    : BankPort(context, side),
      clock_(context, context.domain_of(side.node)),
      model_(make ? make(module_name(side.side).c_str(), context, side) : nullptr),
      socket_((module_name(side.side) + "_socket").c_str()),
      extension_(new BankAccessExtension),
      fetched_(shape()) {
  transaction_.set_extension(extension_);
  if (!model_) {
    model_ = std::make_unique<L1Bank>(module_name(side.side).c_str(), context, side);
    extension_->lent = &lent_;
  }
  socket_.bind(model_->target());
}

Service BankSocket::serve_write(const BankAccess& access, std::span<const std::byte> bytes,
                                const ReadSchedule* reads) {
  extension_->reads = reads;
  const Cycles delay = transport(tlm::TLM_WRITE_COMMAND, access, bytes);
  return {std::max<Cycles>(delay, extension_->held ? 1 : 0), extension_->held};
}

Fetched BankSocket::serve_read(const BankAccess& access) {
  extension_->reads = nullptr;
  const auto fetch = [&](const BankAccess& part) {
    return transport(
        tlm::TLM_READ_COMMAND, part,
        fetched_.all().subspan(offset_of(part.bank, part.first_entry), offset_of(0, part.entries)));
  };
  Cycles delay = 0;
  if (const int fitting = shape().entries - access.first_entry; access.entries <= fitting) {
    delay = fetch(access);
  } else {
    // The operand wraps round its bank. The first part counts all the accesses.
    BankAccess part = access;
    part.entries = fitting;
    delay = fetch(part);
    part.first_entry = 0;
    part.entries = access.entries - fitting;
    part.accesses = 0;
    delay += fetch(part);
  }
  return {lent_ != nullptr ? lent_ : &fetched_.all()[offset_of(access.bank, 0)], delay};
}

std::span<std::byte> BankSocket::storage() {
  auto* own = dynamic_cast<L1Bank*>(model_.get());
  return own != nullptr ? own->storage() : std::span<std::byte>();
}

Cycles BankSocket::transport(tlm::tlm_command command, const BankAccess& access,
                             std::span<const std::byte> bytes) {
  const std::size_t address = offset_of(access.bank, access.first_entry);
  prepare(transaction_, command, address, bytes);
  extension_->access = access;
  extension_->held = false;
  sc_core::sc_time delay;
  socket_->b_transport(transaction_, delay);
  if (!transaction_.is_response_ok()) {
    throw InputError(fmt::format("{}: the bank answers the access at {:#x} with {}", model_->name(),
                                 address, transaction_.get_response_string()));
  }
  return delay.value() == 0 ? 0 : clock_.cycles_in(delay);
}

}  // namespace ktsim
