// A bank's storage, and the observations of its accesses.
#include "isa/unit/bank.h"

#include <cstring>

namespace ktsim {

Bank::Bank(const Context& context, BankId id)
    : Bank(context, id, shape_of(context.machine(), id)) {}

Bank::Bank(const Context& context, BankId id, const BankShape& shape)
    : context_(context),
      id_(id),
      entry_bytes_(shape.entry_bytes),
      lines_((static_cast<std::size_t>(shape.entries) * entry_bytes_ + sizeof(Line) - 1) /
             sizeof(Line)) {}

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
