// A bank's storage, and the observations of its accesses.
#include "sc_models/core/bank.h"

#include <cstring>

#include "isa/vector/state.h"

namespace ktsim {
namespace {

std::size_t entries_of(BankId id, const Machine& machine) {
  return static_cast<std::size_t>(id.side == BankSide::kVector ? kVectorL1Words
                                                               : machine.l1_bank_entries);
}

}  // namespace

Bank::Bank(const Context& context, BankId id)
    : context_(context),
      id_(id),
      entry_bytes_(id.side == BankSide::kVector ? sizeof(Word) : sizeof(Entry)),
      lines_(entries_of(id, context.machine()) * entry_bytes_ / sizeof(Line)) {}

void Bank::write(const BankAccess& access, std::span<const std::byte> bytes) {
  std::memcpy(storage().data() + static_cast<std::size_t>(access.first_entry) * entry_bytes_,
              bytes.data(), bytes.size());
  context_.emit_write(id_, access, bytes);
}

const std::byte* Bank::read(const BankAccess& access) {
  context_.emit(BankAccessed{id_, false, access});
  return storage().data();
}

}  // namespace ktsim
