// Orders DRAM's beats by their cycles.
#include "sc_models/core/dram_timing.h"

#include <algorithm>

namespace ktsim {
namespace {

/// The bytes from `address` to the end of its beat, at most `size`.
std::size_t beat_size(Address address, std::size_t size) {
  return std::min<std::size_t>(size, kBeatBytes - address.value % kBeatBytes);
}

}  // namespace

Cycle DramTiming::accept_read(Address address, std::size_t size, Cycle cycle) {
  const Cycle first = std::max(cycle + read_latency_ + read_jitter_.next(), last_read_beat_ + 1);
  last_read_beat_ =
      first + static_cast<Cycles>((address.value % kBeatBytes + size - 1) / kBeatBytes);
  return first;
}

void DramTiming::sample(Address address, std::span<std::byte> out, Cycle first_beat) {
  for (Cycle cycle = first_beat; !out.empty(); cycle = cycle + 1) {
    const AliasedMemory& memory = memory_at(cycle);
    const std::size_t size = landing_.empty() ? out.size() : beat_size(address, out.size());
    memory.read(address, out.first(size));
    out = out.subspan(size);
    address = address + size;
  }
}

Cycle DramTiming::accept_write(Address address, std::span<const std::byte> bytes, Cycle last_beat,
                               Cycle sent) {
  while (!bytes.empty()) {
    const std::size_t size = beat_size(address, bytes.size());
    const auto words_after = static_cast<Cycles>((bytes.size() - size) / kWordBytes);
    const Cycle lands = landing_of(clocks_, crossing_, last_beat, sent, words_after);
    const auto place = landing_.empty() || landing_.back().cycle <= lands
                           ? landing_.end()
                           : std::ranges::upper_bound(landing_, lands, {}, &Beat::cycle);
    Beat& beat = *landing_.insert(place, Beat{lands, address, size, {}});
    std::ranges::copy(bytes.first(size), beat.bytes.begin());
    bytes = bytes.subspan(size);
    address = address + size;
  }
  return last_beat + write_latency_ + write_jitter_.next();
}

AliasedMemory& DramTiming::memory_at(Cycle cycle) {
  for (; next_landing() < cycle; landing_.pop_front()) {
    const Beat& beat = landing_.front();
    memory_.write(beat.address, std::span(beat.bytes).first(beat.size));
  }
  return memory_;
}

}  // namespace ktsim
