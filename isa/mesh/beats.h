// How DRAM's width cuts a burst into beats, and when each one moves.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "isa/base/clocks.h"
#include "isa/base/word.h"
#include "isa/flit/address.h"
#include "isa/machine/machine.h"

namespace ktsim {

/// A beat starts at a multiple of its size, and DRAM moves one in each of its cycles.
struct Beats {
  explicit Beats(const Machine& machine)
      : bytes(static_cast<std::size_t>(machine.dram_bytes_per_cycle)),
        crossing(machine.async_fifo_latency) {}

  /// The beat of a burst from `start`, counted from 0, that completes its first `size` bytes.
  [[nodiscard]] Cycles last_of(Address start, std::size_t size) const {
    return static_cast<Cycles>(((start.value & (bytes - 1)) + size - 1) >> std::countr_zero(bytes));
  }
  /// The words of read data that the agent's shared path moves in one of its cycles.
  [[nodiscard]] int returned_words() const {
    return static_cast<int>(std::max<std::size_t>(bytes / 2 / kWordBytes, 1));
  }

  /// When DRAM has the word at `word` of a write that ends at `end`. The agent sends a word a cycle
  /// up to its cycle `sent`, if that is known, and DRAM takes the last beat in `last_beat`.
  [[nodiscard]] Cycle landing_of(const Clocks& clocks, std::uint64_t word, std::uint64_t end,
                                 Cycle last_beat, Cycle sent) const {
    using enum Domain;
    const std::uint64_t whole = std::max(bytes, kWordBytes);
    const std::uint64_t after = end - std::min((word | (whole - 1)) + 1, end);
    const auto words_after = static_cast<Cycles>(after / kWordBytes);
    const Cycle latest = last_beat - static_cast<Cycles>((after + bytes - 1) / bytes);
    if (!is_known(sent) || clocks.same_rate(kAgent, kDram))
      return std::min(latest, last_beat - words_after);
    const bool is_slower = static_cast<std::int64_t>(bytes) * clocks.khz(kDram) <
                           std::int64_t{kWordBytes} * clocks.khz(kAgent);
    return is_slower
               ? latest
               : std::min(latest, clocks.crossed(kAgent, sent - words_after, kDram, crossing));
  }

  std::size_t bytes;
  Cycles crossing;
};

}  // namespace ktsim
