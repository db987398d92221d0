// A loosely timed initiator's way to memory: DMI where it is offered, and else `b_transport`.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <vector>

#include "sc_models/socket_widths.h"

namespace ktsim {

/// One socket's, which makes only reads or only writes.
class DirectMemory {
 public:
  tlm_utils::simple_initiator_socket<DirectMemory, kDramBits> socket;

  DirectMemory(const char* name, tlm::tlm_command command);

  /// Each call on the socket is annotated with `time`. Throws `InputError` for an error response.
  void access(Address address, std::span<std::byte> bytes, const sc_core::sc_time& time);

 private:
  static constexpr std::uint64_t kPageBytes = SparseMemory::kPageBytes;

  /// A region that has been granted, filed under one of its pages.
  struct Region {
    std::uint64_t first = 1;
    std::uint64_t last = 0;
    unsigned char* bytes = nullptr;
  };

  void transport(Address address, std::span<std::byte> bytes, const sc_core::sc_time& time,
                 Region& region);
  void invalidate(sc_dt::uint64 first, sc_dt::uint64 last);

  tlm::tlm_command command_;
  std::vector<Region> regions_;
  tlm::tlm_generic_payload transaction_;
};

}  // namespace ktsim
