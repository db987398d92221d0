// The slots in which a memory port gathers write bursts.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "isa/base/indexed.h"
#include "isa/flit/flit.h"
#include "isa/flit/payloads.h"
#include "isa/machine/machine.h"
#include "sc_models/core/timed_queue.h"

namespace ktsim {

/// A descriptor takes the lowest free slot, and data finds its slot by its sender alone. Full slots
/// go to DRAM in the order in which they filled.
class WriteSlots {
 public:
  struct Slot {
    Header asked;
    Origin origin;
    Address address;
    Indexed<Word, kBurstWords> words;
    int wanted = 0;
    int held = 0;
    Cycle free_at = kLongAgo;

    [[nodiscard]] std::span<const std::byte> bytes() const {
      return std::as_bytes(std::span(words.data(), static_cast<std::size_t>(held)));
    }
  };

  explicit WriteSlots(const Machine& machine)
      : slots_(static_cast<std::size_t>(machine.write_slots)), full_(machine.fifo_latency) {}

  /// False if the flit has to wait at the head of its queue.
  bool take(const Flit& flit, Cycle cycle);

  [[nodiscard]] Cycle next_full_at() const { return full_.ready_at(); }
  /// True if a slot has all its words, and is not yet free again.
  [[nodiscard]] bool has_full() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) {
      return slot.held == slot.wanted && !is_known(slot.free_at);
    });
  }
  [[nodiscard]] bool has_any() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) { return !is_known(slot.free_at); });
  }
  /// The oldest full slot. It stays taken until its `free_at` is set.
  Slot& issue(Cycle cycle);

 private:
  std::vector<Slot> slots_;
  TimedQueue<Slot*> full_;
};

}  // namespace ktsim
