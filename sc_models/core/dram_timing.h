// A DRAM of fixed latencies: when each beat moves, and so which writes a read sees.
#pragma once

#include <deque>
#include <span>

#include "isa/agent/address_map.h"
#include "isa/base/cycle.h"
#include "isa/machine/machine.h"
#include "isa/mesh/beats.h"
#include "isa/mesh/memory.h"
#include "sc_models/core/jitter.h"

namespace ktsim {

class Archive;

/// It is always ready and answers each direction in order. Reads and writes do not delay each
/// other.
class DramTiming {
 public:
  DramTiming(const Machine& machine, const Clocks& clocks)
      : clocks_(clocks),
        beats_(machine),
        read_latency_(machine.dram_read_latency),
        write_latency_(machine.dram_write_latency),
        read_jitter_(machine, kReadSite),
        write_jitter_(machine, kReadSite + 1),
        memory_(dram_span(machine)) {}

  /// Takes a read's address in `cycle`, and returns the cycle of its first beat.
  Cycle accept_read(Address address, std::size_t size, Cycle cycle);
  /// Each beat holds the bytes as they are in the cycle in which it is offered.
  void sample(Address address, std::span<std::byte> out, Cycle first_beat);
  /// Takes a write that ends in `last_beat`. Each beat lands as it arrives, as `Beats` says.
  /// Returns the cycle of the response.
  Cycle accept_write(Address address, std::span<const std::byte> bytes, Cycle last_beat,
                     Cycle sent = kNever);

  /// The cycle in which the next beat that is on its way lands, or `kNever`.
  [[nodiscard]] Cycle next_landing() const {
    return landing_.empty() ? kNever : landing_.front().cycle;
  }
  /// The memory with every beat of the cycles before `cycle` in it.
  AliasedMemory& memory_at(Cycle cycle);

  void persist(Archive& archive);

 private:
  /// Past the number of any link.
  static constexpr std::uint64_t kReadSite = 1 << 16;

  struct Beat {
    Cycle cycle;
    Address address;
    std::size_t size;
    std::array<std::byte, kBeatBytes> bytes;
  };

  const Clocks& clocks_;
  Beats beats_;
  Cycles read_latency_;
  Cycles write_latency_;
  Jitter read_jitter_;
  Jitter write_jitter_;
  AliasedMemory memory_;
  std::deque<Beat> landing_;
  Cycle last_read_beat_ = kLongAgo;
};

}  // namespace ktsim
