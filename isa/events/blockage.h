// Why a part of the machine cannot go on, for the report of a run that does not finish.
#pragma once

#include <cstdint>

#include "isa/flit/address.h"

namespace ktsim {

struct Blockage {
  enum class Reason : std::uint8_t {
    kFillEntries,     ///< A FILL has `have` of its `want` entries.
    kEmittedWords,    ///< A fused DRAIN has `have` of its `want` words.
    kDrainQueue,      ///< An instruction waits for words of an emitting sweep that never come.
    kPeerBurst,       ///< An instruction waits for the end of an inbound accumulator burst.
    kLink,            ///< The mesh does not take the unit's flits.
    kFillWords,       ///< The kernel at `pc` waits for `want` words of a VFILL.
    kWriteAcks,       ///< An instruction waits for `want` writes to be acknowledged.
    kWedgedRegister,  ///< The kernel at `pc` names a register that will never be written.
    kStepLimit,       ///< The kernel was at `pc` after `have` steps, with no VHALT.
    kNoHalt,          ///< The kernel has gone round all of its memory again and again.
    kWriteSlots,      ///< A memory port's `want` slots all wait for words behind a descriptor.
    kStrayWord,       ///< A memory port has a word to write, and no descriptor for it.
    kUnclaimedWords,  ///< A cluster is in no FILL, and `have` flits wait behind a read response.
    kCredit,          ///< The dispatch agent has `want` flits for `node`, and no credit.
  };

  NodeId node;
  Reason reason{};
  std::int64_t have = 0;
  std::int64_t want = 0;
  int pc = 0;
  /// The machine's key for the unit's queue that is full, and so holds up the link into it.
  const char* full_queue = nullptr;
};

}  // namespace ktsim
