// Stores entries, and gives each RAM's port to its reads first.
#include "isa/unit/bank.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ktsim {

Cycles BankPort::write(BankAccess access, std::span<const std::byte> bytes) {
  for (Cycles late = 0;;) {
    const Service service = offer(access, bytes);
    late += service.delay;
    if (!service.held) return late;
    access.until = access.from = access.from + service.delay;
  }
}

Service Bank::serve_write(const BankAccess& access, std::span<const std::byte> bytes,
                          const ReadSchedule* reads) {
  const int index = shape().index_of(access.bank, access.first_entry);
  const int ram = shape().ram_of(index);
  const Cycles wait = is_known(access.from) ? free_at(ram, access.from, reads) - access.from : 0;
  if (wait != 0 && shape().ports == RamPorts::kSingle) {
    held_since_ = std::min(held_since_, access.from);
    return {wait, true};
  }
  if (const Cycle since = std::exchange(held_since_, kNever); is_known(since)) {
    context().emit(
        RamConflict{since, id(access.bank), access.first_entry, ram, access.from - since, true});
  } else if (wait != 0) {
    context().emit(RamConflict{access.from, id(access.bank), access.first_entry, ram, wait, false});
  }
  std::memcpy(storage().data() + static_cast<std::size_t>(index) * shape().entry_bytes,
              bytes.data(), bytes.size());
  return {};
}

Fetched Bank::serve_read(const BankAccess& access) {
  if (access.use != BankUse::kSweep) {
    last_read_ = access.from;
    last_read_ram_ = shape().ram_of(shape().index_of(access.bank, access.first_entry));
  }
  return {storage().data() +
          static_cast<std::size_t>(shape().index_of(access.bank, 0)) * shape().entry_bytes};
}

Cycle Bank::free_at(int ram, Cycle cycle, const ReadSchedule* reads) {
  if (reads == nullptr) return cycle == last_read_ && ram == last_read_ram_ ? cycle + 1 : cycle;
  Cycle& known = taken_until_[static_cast<std::size_t>(ram)];
  for (Cycle at = cycle;;) {
    const ReadSchedule::Reads then = reads->reads_in(shape().side, at);
    const auto taken = std::count_if(then.indices.begin(), then.indices.begin() + then.count,
                                     [&](int index) { return shape().ram_of(index) == ram; });
    if (taken < shape().turns) return known = at;
    // A write that does not really wait need not look through the same reads again.
    if (shape().ports == RamPorts::kReadAndWrite && at < known) return known;
    at = shape().rams == 1 ? then.as_many_until : at + 1;
  }
}

}  // namespace ktsim
