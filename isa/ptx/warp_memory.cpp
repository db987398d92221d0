// Finds the bytes behind each lane's address, and checks the access.
#include <fmt/format.h>

#include <algorithm>

#include "isa/ptx/block.h"

namespace ktsim::ptx {
namespace {

using Kind = Finding::Kind;

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }

int line_of(const Kernel& kernel, std::size_t statement) {
  auto function = kernel.functions.begin();
  for (; statement >= function->statements.size(); ++function)
    statement -= function->statements.size();
  return function->statements[statement].line;
}

/// Moving every lane by the same whole words only turns the banks round.
bool is_shifted(const std::array<std::uint32_t, kWarpSize>& now,
                const std::array<std::uint32_t, kWarpSize>& before) {
  const std::uint32_t shift = now[0] - before[0];
  std::uint32_t differs = shift % kBankBytes;
  for (int lane = 0; lane < kWarpSize; ++lane) differs |= (now[lane] - before[lane]) ^ shift;
  return differs == 0;
}

}  // namespace

Access Warp::access_at(const AddressOperand& address, Access::Kind kind, int bytes) {
  Access access;
  access.kind = kind;
  access.space = address.space;
  access.bytes = bytes;
  access.lanes = active_;
  const Lanes& bases = (*this)[address.base];
  const bool is_short = address.space == Space::kShared || address.space == Space::kLocal;
  const std::uint64_t mask = is_short ? UINT32_MAX : address.mask;
  for (int lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] = (bases[lane] + address.offset) & mask;
  return access;
}

Pointers Warp::reach(const Access& access) {
  block_.note_access(*statement_);
  const bool writes = access.kind != Access::Kind::kLoad;
  std::uint64_t all_bits = 0;
  for (const std::uint64_t address : access.addresses) all_bits |= address;
  for_each_lane((all_bits & (access.bytes - 1)) != 0 ? access.lanes : 0, [&](int lane) {
    if (access.addresses[lane] % access.bytes == 0) return;
    fail(Kind::kBadAccess, lane,
         fmt::format("it {} {} bytes at {:#x}, which is no multiple of that", verb(writes),
                     access.bytes, access.addresses[lane]));
  });

  Pointers pointers;
  LaneSet shared = access.space == Space::kShared ? access.lanes : 0;
  const GlobalMemory::Region* region = nullptr;
  GlobalMemory& memory = block_.grid().memory;
  for_each_lane(access.lanes & ~shared, [&](int lane) {
    const std::uint64_t address = access.addresses[lane];
    if (region != nullptr && region->holds(address, access.bytes)) {
      if (memory.is_watched())
        memory.claim(*region, address, access.bytes, writes, block_.number());
      pointers[lane] = region->bytes.data() + (address - region->base);
      return;
    }
    const Window window = window_of(address);
    // A function's own parameters are in its frame.
    if (access.space == Space::kLocal ||
        (access.space == Space::kParameter && window == Window::kGlobal)) {
      pointers[lane] = reach_local(lane, address, access);
    } else if (access.space == Space::kGeneric && window == Window::kLocal) {
      pointers[lane] = reach_local(lane, address - base_of(window), access);
    } else if (access.space == Space::kGeneric && window == Window::kShared) {
      shared |= LaneSet{1} << lane;
    } else {
      pointers[lane] = reach_global(lane, address, access.bytes, writes);
      region = memory.region_near(address);
    }
  });
  if (shared != 0) reach_shared(access, shared, pointers);
  return pointers;
}

std::byte* Warp::reach_global(int lane, std::uint64_t address, std::uint64_t size, bool writes) {
  GlobalMemory& memory = block_.grid().memory;
  const GlobalMemory::Region* region = memory.region_near(address);
  if (region == nullptr || !region->holds(address, size)) {
    std::string message = fmt::format("it {} {} bytes at {:#x}, outside every allocation",
                                      verb(writes), size, address);
    if (region != nullptr && window_of(region->base) == window_of(address))
      message += fmt::format(": that is byte {} of {}, which has {}", address - region->base,
                             region->name, region->bytes.size());
    fail(Kind::kBadAccess, lane, message);
  }
  if (writes && region->is_read_only)
    fail(Kind::kBadAccess, lane, "it writes to " + region->name + ", which can only be read");
  if (memory.is_watched()) memory.claim(*region, address, size, writes, block_.number());
  return region->bytes.data() + (address - region->base);
}

std::byte* Warp::reach_local(int lane, std::uint64_t address, const Access& access) {
  const std::uint64_t size = frame_->local_start + function().frame_bytes;
  const bool writes = access.kind != Access::Kind::kLoad;
  if (address + access.bytes > size) {
    fail(Kind::kBadAccess, lane,
         fmt::format("it {} {} bytes at {:#x} of local memory, which has {}", verb(writes),
                     access.bytes, address, size));
  }
  const auto first = locals_[lane].is_written.begin() + static_cast<std::ptrdiff_t>(address);
  // Copies of structures take their padding along, so a part that is written will do.
  if (access.kind != Access::Kind::kStore && std::count(first, first + access.bytes, true) == 0) {
    block_.note(Kind::kUnwrittenRead, *statement_, index_ * kWarpSize + lane, [&] {
      return fmt::format("it reads local memory at {:#x}, which nothing has written", address);
    });
  }
  if (writes) std::fill_n(first, access.bytes, true);
  return &locals_[lane].bytes[address];
}

void Warp::reach_shared(const Access& access, LaneSet lanes, Pointers& pointers) {
  SharedMemory& shared = block_.shared();
  const bool reads = access.kind != Access::Kind::kStore;
  const bool writes = access.kind != Access::Kind::kLoad;
  const std::uint64_t base = access.space == Space::kShared ? 0 : base_of(Window::kShared);
  std::array<std::uint32_t, kWarpSize> addresses{};
  const std::span<std::byte> bytes = shared.bytes();
  const std::uint64_t width = access.bytes;
  const std::uint64_t end = bytes.size() < width ? 0 : bytes.size() - width + 1;
  // Without a branch, so that it vectorises: a lane that is outside sets the top bit.
  std::uint64_t outside = 0;
  for_each_hot_lane(lanes, [&](int lane) {
    const std::uint64_t address = access.addresses[lane] - base;
    outside |= address | (end - 1 - address);
    addresses[lane] = static_cast<std::uint32_t>(address);
  });
  for_each_lane(outside >> 63 != 0 ? lanes : 0, [&](int lane) {
    const std::uint64_t address = access.addresses[lane] - base;
    if (address < end) return;
    fail(Kind::kBadAccess, lane,
         fmt::format("it {} {} bytes at {:#x} of shared memory, which has {}", verb(writes),
                     access.bytes, address, bytes.size()));
  });
  for_each_hot_lane(lanes, [&](int lane) { pointers[lane] = bytes.data() + addresses[lane]; });
  const auto report = [&](int lane, std::optional<SharedMemory::Rival> rival) {
    const Kind kind = rival ? Kind::kSharedRace : Kind::kUnwrittenRead;
    block_.note(kind, *statement_, index_ * kWarpSize + lane, [&] {
      const std::string what =
          fmt::format("it {} shared memory at {:#x}", verb(writes), addresses[lane]);
      if (!rival) return what + ", which nothing has written";
      return fmt::format("{}, which thread {} {} at line {} with no barrier between", what,
                         to_string(launch().block.point(rival->thread)), verb(rival->wrote),
                         line_of(block_.grid().kernel, rival->statement));
    });
  };
  shared.touch({addresses, lanes, access.bytes, reads, writes, index_, *statement_},
               std::cref(report));
  if (access.kind == Access::Kind::kAtomic) return;

  auto& [block, use] = block_.tally().banks[statement_->number];
  const bool repeats =
      use.accesses != 0 && use.lanes == lanes && is_shifted(addresses, use.addresses);
  const int conflicts =
      repeats ? use.worst_conflicts : bank_conflicts(addresses, lanes, access.bytes);
  use.conflicts += conflicts;
  if (use.accesses++ != 0 && conflicts <= use.worst_conflicts) return;
  block = block_.number();
  use = {statement_->line, statement_->text, use.accesses, use.conflicts,
         conflicts,        access.bytes,     lanes,        addresses};
}

}  // namespace ktsim::ptx
