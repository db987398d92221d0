// Orders DRAM's beats by their cycles.
#include "sc_models/core/dram_timing.h"

#include <algorithm>

namespace ktsim {
namespace {

/// The bytes from `address` on that move together, at most `size` and two words.
std::size_t piece_size(const Beats& beats, Address address, std::size_t size) {
  const std::size_t whole = std::clamp(beats.bytes, kWordBytes, kBeatBytes);
  return std::min<std::size_t>(size, whole - (address.value & (whole - 1)));
}

}  // namespace

Cycle DramTiming::accept_read(Address address, std::size_t size, Cycle cycle) {
  const Cycle first = std::max(cycle + read_latency_ + read_jitter_.next(), last_read_beat_ + 1);
  last_read_beat_ = first + beats_.last_of(address, size);
  return first;
}

void DramTiming::sample(Address address, std::span<std::byte> out, Cycle first_beat) {
  for (const Address start = address; !out.empty();) {
    std::size_t size = piece_size(beats_, address, out.size());
    const std::size_t done = (address.value - start.value) % kAddressSpace;
    const AliasedMemory& memory = memory_at(first_beat + beats_.last_of(start, done + size));
    if (landing_.empty()) size = out.size();
    memory.read(address, out.first(size));
    out = out.subspan(size);
    address = address + size;
  }
}

Cycle DramTiming::accept_write(Address address, std::span<const std::byte> bytes, Cycle last_beat,
                               Cycle sent) {
  while (!bytes.empty()) {
    const std::size_t size = piece_size(beats_, address, bytes.size());
    const Cycle lands =
        beats_.landing_of(clocks_, address.value, address.value + bytes.size(), last_beat, sent);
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
