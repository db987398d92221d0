// Finds the bytes behind each lane's address, and checks the access.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/ptx/banks.h"
#include "isa/ptx/block.h"
#include "isa/ptx/waits.h"

namespace ktsim::ptx {
namespace {

using Kind = Finding::Kind;

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }

/// The rest of a sentence about an access.
std::string rivalry(const Grid& grid, const SharedMemory::Rival& rival, Strength strength) {
  using enum SharedMemory::Rival::Kind;
  const Statement& other = grid.kernel.statement(rival.statement);
  const std::string source = grid.kernel.source_of(other);
  const std::string who = fmt::format(
      ", which thread {} {} at line {}{}", to_string(grid.launch.block.point(rival.thread)),
      rival.kind == kCopy ? "copies to" : verb(rival.kind == kWrite), other.line,
      source.empty() ? "" : " (" + source + ")");
  if (rival.kind == kCopy)
    return who +
           ", and nothing has waited for that copy; a barrier does not, and a wait_group covers "
           "only what is committed";
  if (rival.is_in_step) return who + "; from sm_70 on, lanes need a __syncwarp() to stay in step";
  const bool is_volatile = strength == Strength::kVolatile || other.strength == Strength::kVolatile;
  return who + " with no barrier between" + (is_volatile ? "; volatile orders nothing" : "");
}

/// Moving every lane by the same whole words only turns the banks round.
bool is_shifted(const std::array<std::uint32_t, kWarpSize>& now,
                const std::array<std::uint32_t, kWarpSize>& before) {
  const std::uint32_t shift = now[0] - before[0];
  std::uint32_t differs = shift % kBankBytes;
  for_each_hot_lane(kWholeWarp, [&](int lane) { differs |= (now[lane] - before[lane]) ^ shift; });
  return differs == 0;
}

}  // namespace

Access Warp::access_at(const AddressOperand& address, Access::Kind kind, int bytes) {
  Access access;
  access.kind = kind;
  access.space = address.space;
  access.bytes = bytes;
  access.lanes = active_;
  access.strength = statement_->strength;
  const Lanes& bases = (*this)[address.base];
  const bool is_short = address.space == Space::kShared || address.space == Space::kLocal;
  const std::uint64_t mask = is_short ? UINT32_MAX : address.mask;
  for_each_hot_lane(kWholeWarp, [&, offset = address.offset](int lane) {
    access.addresses[lane] = (bases[lane] + offset) & mask;
  });
  return access;
}

Pointers Warp::reach(const Access& access) {
  block_.note_access(*statement_);
  const bool writes = access.kind != Access::Kind::kLoad;
  std::uint64_t all_bits = 0;
  for_each_hot_lane(kWholeWarp, [&](int lane) { all_bits |= access.addresses[lane]; });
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
      if (!region->is_set.empty()) region = nullptr;
      if (access.kind == Access::Kind::kStore) {
        block_.note_progress();
      } else if (access.strength != Strength::kWeak) {
        block_.note_poll(address);
      }
    }
  });
  if (shared != 0) reach_shared(access, shared, pointers);
  if (access.strength != Strength::kWeak && !access.is_of_barrier &&
      !block_.shared().bytes().empty())
    order(access, shared);
  return pointers;
}

/// Hands the access to the memory model, in runs of lanes with one address.
void Warp::order(const Access& access, LaneSet shared) {
  // A reduction gives no value, and so acquires nothing.
  const bool reads = !statement_->targets.empty();
  for (LaneSet left = access.lanes; left != 0;) {
    const int first = std::countr_zero(left);
    const std::uint64_t address = access.addresses[first];
    const LaneSet before = left;
    while (left != 0 && access.addresses[std::countr_zero(left)] == address) left &= left - 1;
    block_.causality().pass(
        {index_, before & ~left},
        (shared >> first & 1) != 0 ? address | base_of(Window::kShared) : address, reads,
        access.kind != Access::Kind::kLoad, *statement_);
  }
}

void Warp::store(Access access, const Stored& stored) {
  access.stored = &stored;
  const Pointers pointers = reach(access);
  for_each_lane(access.lanes, [&](int lane) { stored(lane, pointers[lane]); });
}

std::uint64_t Warp::load(int lane, std::uint64_t address, int bytes) {
  Access access{
      Access::Kind::kLoad, Space::kGeneric, bytes, LaneSet{1} << lane, {}, {}, {}, {}, {}};
  access.addresses[lane] = address;
  std::uint64_t value = 0;
  std::memcpy(&value, reach(access)[lane], bytes);
  return value;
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
    if (address >= kHeap && window_of(address) == Window::kModule)
      message += "; it may have been freed";
    fail(Kind::kBadAccess, lane, message);
  }
  if (writes && region->is_read_only)
    fail(Kind::kBadAccess, lane, "it writes to " + region->name + ", which can only be read");
  if (memory.is_watched()) memory.claim(*region, address, size, writes, block_.number());
  if (!region->is_set.empty()) {
    const std::span<std::uint8_t> marks = region->is_set.subspan(address - region->base, size);
    const bool reads = !writes || statement_->opcode == "atom" || statement_->opcode == "red";
    if (reads && std::ranges::count(marks, 1) == 0) {
      note(region->is_read_only ? Kind::kUnsetConstant : Kind::kUnsetVariable, lane, [&] {
        return fmt::format("it reads byte {} of {}, which nothing has set{}",
                           address - region->base, region->name,
                           address >= kHeap ? ""
                                            : "; give the launch a symbol with what the host puts "
                                              "there, even if that is zeros");
      });
    }
    if (writes) std::ranges::fill(marks, 1);
  }
  return region->bytes.data() + (address - region->base);
}

std::byte* Warp::reach_local(int lane, std::uint64_t address, const Access& access) {
  const std::uint64_t size = stack_top(lane);
  const bool writes = access.kind != Access::Kind::kLoad;
  if (address > size || size - address < static_cast<std::uint64_t>(access.bytes)) {
    fail(Kind::kBadAccess, lane,
         fmt::format("it {} {} bytes at {:#x} of local memory, which has {}", verb(writes),
                     access.bytes, address, size));
  }
  const auto first = locals_[lane].is_written.begin() + static_cast<std::ptrdiff_t>(address);
  // Copies of structures take their padding along, so a part that is written will do.
  if (access.kind != Access::Kind::kStore && std::count(first, first + access.bytes, true) == 0) {
    note(Kind::kUnwrittenRead, lane, [&] {
      return fmt::format("it reads local memory at {:#x}, which nothing has written", address);
    });
  }
  if (writes) std::fill_n(first, access.bytes, true);
  return &locals_[lane].bytes[address];
}

void Warp::fail_in_shared(int lane, std::uint64_t address, const Access& access) const {
  const bool lacks_dynamic =
      block_.grid().kernel.signature.has_dynamic_shared && launch().dynamic_shared_bytes == 0;
  fail(Kind::kBadAccess, lane,
       fmt::format("it {} {} bytes at {:#x} of shared memory, which has {}{}",
                   verb(access.kind != Access::Kind::kLoad), access.bytes, address,
                   block_.shared().bytes().size(),
                   lacks_dynamic ? "; the launch gives it no dynamic shared memory" : ""));
}

void Warp::touch_shared(const Access& access, LaneSet lanes,
                        const std::array<std::uint32_t, kWarpSize>& addresses) {
  const bool writes = access.kind != Access::Kind::kLoad;
  const bool is_signal = writes && access.strength == Strength::kVolatile &&
                         block_.causality().take_fence({index_, lanes});
  const auto report = [&](int lane, std::optional<SharedMemory::Rival> rival) {
    if (rival) {
      const Kernel& kernel = block_.grid().kernel;
      const Statement& other = kernel.statement(rival->statement);
      if (may_guess_for(kernel, *statement_, other) || may_guess_for(kernel, other, *statement_))
        return;
    }
    note(!rival              ? Kind::kUnwrittenRead
         : rival->is_in_step ? Kind::kWarpSynchronous
                             : Kind::kSharedRace,
         lane, [&] {
           return fmt::format("it {} shared memory at {:#x}{}", verb(writes), addresses[lane],
                              rival ? rivalry(block_.grid(), *rival, access.strength)
                                    : ", which nothing has written");
         });
  };
  block_.shared().touch(
      {addresses, lanes, access.bytes, access.kind != Access::Kind::kStore, writes, index_,
       statement_->number, is_signal ? Strength::kStrong : access.strength, access.is_in_flight,
       access.stored},
      std::cref(report));
}

std::byte* Warp::reach_bulk(int lane, std::uint64_t address, std::uint32_t size, bool writes) {
  const Access access{writes ? Access::Kind::kStore : Access::Kind::kLoad,
                      Space::kShared,
                      static_cast<int>(size),
                      LaneSet{1} << lane,
                      {},
                      writes,
                      {},
                      {},
                      {}};
  const std::span<std::byte> bytes = block_.shared().bytes();
  if (address + size > bytes.size()) fail_in_shared(lane, address, access);
  std::array<std::uint32_t, kWarpSize> addresses{};
  addresses[lane] = static_cast<std::uint32_t>(address);
  touch_shared(access, access.lanes, addresses);
  return bytes.data() + address;
}

void Warp::reach_shared(const Access& access, LaneSet lanes, Pointers& pointers) {
  const std::uint64_t base = access.space == Space::kShared ? 0 : base_of(Window::kShared);
  std::array<std::uint32_t, kWarpSize> addresses{};
  const std::span<std::byte> bytes = block_.shared().bytes();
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
    if (address >= end) fail_in_shared(lane, address, access);
  });
  for_each_hot_lane(lanes, [&](int lane) { pointers[lane] = bytes.data() + addresses[lane]; });
  touch_shared(access, lanes, addresses);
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
