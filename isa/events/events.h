// What the models let an observer see. In the fast mode every `cycle` is `kNever`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "isa/base/cycle.h"
#include "isa/machine/mesh_map.h"
#include "isa/mesh/flit.h"
#include "isa/mesh/topology.h"
#include "isa/mesh/unit_protocol.h"
#include "isa/numerics/formats.h"

namespace ktsim {

/// The host starts the timed steps of a round. `cycle` is the round's cycle 0.
struct RoundBegan {
  Cycle cycle;
  std::size_t round = 0;
  std::size_t op = 0;  ///< Its index among the capture's operations.
};

/// The host has seen the round's last await met, or has given up. `cycle` is the first after it.
struct RoundEnded {
  Cycle cycle;
  std::size_t round = 0;
};

/// The host writes or reads device memory, between rounds.
struct HostAccessed {
  std::size_t op = 0;
  bool write = false;
  Address address;
  std::uint64_t bytes = 0;
};

/// Models run a few cycles ahead of one another, so events come nearly, not exactly, in order.
/// After this one, no flit moves and no instruction begins or ends before `cycle`.
struct TimeReached {
  Cycle cycle;
};

/// A link's receiver takes a flit.
struct FlitMoved {
  Cycle cycle;
  const Link& link;
  const Flit& flit;
};

/// The dispatch agent sends the flit in a staging slot.
struct Dispatched {
  Cycle cycle;
  int slot = 0;
  const Flit& flit;
};

/// A dispatch stops for want of credit, or goes on.
struct CreditChanged {
  Cycle cycle;
  bool starved = false;
};

/// A unit takes an instruction from its queue.
struct InstructionBegan {
  Cycle cycle;
  NodeId node;
  NodeKind kind{};
  const Word& payload;
};

/// The instruction that the unit took last retires.
struct InstructionEnded {
  Cycle cycle;
  NodeId node;
  Result result;
};

/// A vector core starts on a word of its kernel, and so is done with the one before.
struct KernelStepBegan {
  Cycle cycle;
  NodeId node;
  int pc = 0;
  std::uint32_t word = 0;
};

enum class Activity : std::uint8_t {
  kIdle,             ///< No instruction, and nothing left running from one.
  kBusy,             ///< Computing, or moving data at its own pace.
  kWaitsForMemory,   ///< For read data, or for a memory port to take writes.
  kWaitsForLink,     ///< For the mesh to take flits that go to another unit.
  kWaitsForBank,     ///< For an L1 bank that something else is using.
  kWaitsForResults,  ///< A dependency: for earlier work to leave the unit's own pipeline.
};

/// From `cycle` on a unit spends its time on something else. One unit's changes come in order.
struct ActivityChanged {
  Cycle cycle;
  NodeId node;
  Activity activity{};
};

enum class BankSide : std::uint8_t { kA, kB, kVector };

struct BankId {
  NodeId node;
  BankSide side{};
  int bank = 0;

  friend constexpr auto operator<=>(BankId, BankId) = default;
};

/// One or more accesses of an L1 bank, in the cycles `from` to `until`. Entries wrap in the bank.
struct BankAccess {
  Cycle from;
  Cycle until;
  int first_entry = 0;
  int entries = 1;
  std::int64_t accesses = 1;
};

struct BankAccessed {
  BankId bank;
  bool write = false;
  BankAccess access;
};

/// A burst's address reaches DRAM, or for a write its last beat does.
struct MemoryAccessed {
  Cycle cycle;
  NodeId requester;
  bool write = false;
  Address address;
  std::size_t bytes = 0;
};

/// A conversion to fp16 clamps elements of one word.
struct Saturated {
  enum class Where : std::uint8_t { kSubTile, kL1Word, kRegisterChunk };

  Cycle cycle;
  NodeId node;
  Where where{};
  int index = 0;  ///< The sub-tile, the word, or 8 times the register plus the chunk.
  LaneMask elements = 0;
  std::optional<Address> address;  ///< Where the word goes, if it goes to memory.
};

}  // namespace ktsim
