// The memory agent's staging store, and when each word of a burst enters or leaves it.
#pragma once

#include <span>

#include "isa/agent/address_map.h"
#include "isa/base/cycle.h"

namespace ktsim {

/// It serves one burst at a time, so a burst can take or leave all its bytes when it is granted.
class StagingTiming {
 public:
  [[nodiscard]] AliasedMemory& memory() { return memory_; }
  /// The first cycle in which it can grant a burst. `kNever` during a read.
  [[nodiscard]] Cycle free_at() const { return free_at_; }

  /// As in `DramPort`. A request is raised in one cycle and granted in the next.
  static double read_trip(int words) { return 2 + kReadCycles * words + kTurnAround; }
  static double write_trip(int words) { return 2 + words + kTurnAround; }

  /// Takes a word a cycle. Returns the cycle of the last, which the response follows.
  Cycle write(Address to, std::span<const std::byte> bytes, Cycle grant) {
    memory_.write(to, bytes);
    const Cycle last_word = grant + static_cast<Cycles>(bytes.size() / kWordBytes);
    free_at_ = last_word + 1 + kTurnAround;
    return last_word;
  }

  /// Returns the cycle of the first word.
  Cycle read(Address from, std::span<std::byte> out, Cycle grant) {
    memory_.read(from, out);
    free_at_ = kNever;
    return word_at_ = grant + kReadCycles;
  }
  /// Hands the next word to a requester that has room from `room` on, and says in which cycle.
  Cycle give_word(Cycle room, bool last) {
    const Cycle taken = std::max(word_at_, room);
    word_at_ = taken + kReadCycles;
    if (last) free_at_ = taken + kTurnAround;
    return taken;
  }

 private:
  /// A word is asked for once the one before has gone. It passes the banks' input register, two
  /// cycles of RAM, their output register and the port's.
  static constexpr Cycles kReadCycles = 1 + 1 + 2 + 1 + 1;
  /// The idle state picks the next requester, and the grant is a register.
  static constexpr Cycles kTurnAround = 2;

  AliasedMemory memory_{kStagingStoreBytes};
  Cycle free_at_ = kLongAgo;
  Cycle word_at_ = kNever;
};

}  // namespace ktsim
