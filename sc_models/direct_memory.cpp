// Keeps DMI regions in a direct-mapped table of pages.
#include "sc_models/direct_memory.h"

#include <algorithm>
#include <cstring>

#include "sc_models/base_protocol.h"
#include "sc_models/dram_channel.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

/// A prime, since tensors tend to lie a power of two apart.
constexpr std::size_t kRegions = 2039;

}  // namespace

DirectMemory::DirectMemory(const char* name, tlm::tlm_command command)
    : socket(name), command_(command), regions_(kRegions) {
  socket.register_invalidate_direct_mem_ptr(this, &DirectMemory::invalidate);
}

void DirectMemory::access(Address address, std::span<std::byte> bytes,
                          const sc_core::sc_time& time) {
  while (!bytes.empty()) {
    const std::size_t size =
        std::min<std::size_t>(bytes.size(), kPageBytes - address.value % kPageBytes);
    Region& region = regions_[address.value / kPageBytes % kRegions];
    if (region.first <= address.value && address.value + (size - 1) <= region.last) {
      void* there = region.bytes + (address.value - region.first);
      command_ == tlm::TLM_READ_COMMAND ? std::memcpy(bytes.data(), there, size)
                                        : std::memcpy(there, bytes.data(), size);
    } else {
      transport(address, bytes.first(size), time, region);
    }
    bytes = bytes.subspan(size);
    address = address + size;
  }
}

void DirectMemory::transport(Address address, std::span<std::byte> bytes,
                             const sc_core::sc_time& time, Region& region) {
  prepare(transaction_, command_, address.value, bytes);
  sc_core::sc_time delay = time_until(time);
  socket->b_transport(transaction_, delay);
  // An interconnect may have changed it.
  transaction_.set_address(address.value);
  check_memory_response(socket, transaction_);
  tlm::tlm_dmi dmi;
  if (transaction_.is_dmi_allowed() && socket->get_direct_mem_ptr(transaction_, dmi) &&
      (command_ == tlm::TLM_READ_COMMAND ? dmi.is_read_allowed() : dmi.is_write_allowed())) {
    region = {dmi.get_start_address(), dmi.get_end_address(), dmi.get_dmi_ptr()};
  }
}

void DirectMemory::invalidate(sc_dt::uint64 first, sc_dt::uint64 last) {
  for (Region& region : regions_) {
    if (region.first <= last && first <= region.last) region = {};
  }
}

}  // namespace ktsim
