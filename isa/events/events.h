// What the models let an observer see. In the fast mode every `cycle` is `kNever`. A part sends its
// own cycles: those of the event's `clock` if it has one, or else of its node or bank, or else the
// mesh's. `EventStream` converts them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isa/base/clocks.h"
#include "isa/events/decoded_instruction.h"
#include "isa/events/names.h"
#include "isa/flit/flit.h"
#include "isa/flit/link.h"
#include "isa/flit/payloads.h"
#include "isa/numerics/formats.h"

namespace ktsim {

class Sweep;
struct KernelStep;
struct VectorState;

/// The host's next operation has names. Every mesh's observers hear of it.
struct OpNamed {
  std::size_t op = 0;
  SharedNames names;
};

/// The host starts the timed steps of a round. `cycle` is the round's cycle 0.
struct RoundBegan {
  Cycle cycle;
  std::size_t round = 0;
  std::size_t op = 0;       ///< Its index among the capture's operations.
  std::string_view name{};  ///< Of the kernel that it belongs to, if that is known.
};

/// The host has seen the round's last await met, or has given up. `cycle` is the first after it.
struct RoundEnded {
  Cycle cycle;
  std::size_t round = 0;
};

/// The host has seen `signals` signals from a node in this round, and goes on.
struct AwaitMet {
  NodeId node;
  int signals = 0;
};

/// The host starts or learns something in `mesh`, by a register access of its own. Every mesh's
/// observers hear of it.
struct HostStepped {
  enum class Kind : std::uint8_t { kKick, kMove, kRing, kSawSignals, kSawIdleMover, kSawDoorbell };

  Kind kind{};
  int mesh = 0;
  int other = 0;  ///< The mesh that is rung, or that has rung.

  friend constexpr bool operator==(const HostStepped&, const HostStepped&) = default;
};

/// The mover's status turns busy or idle.
struct MoverChanged {
  Cycle cycle;
  bool busy = false;
  std::string_view mode{};
  Domain clock = Domain::kAgent;
};

/// The mover is to put a word at `to`, in the memory of `mesh`: a copy of that at `from`, or one
/// that it makes.
struct WordMoved {
  std::optional<Address> from;
  Address to;
  int mesh = 0;
};

/// A packet's beats go on the link to another mesh, one in each cycle from `cycle` on.
struct PacketSent {
  Cycle cycle;
  bool up = false;
  int from = 0;
  int to = 0;
  int beats = 0;
  std::string_view kind;
  Domain clock = Domain::kAgent;
};

/// The host writes or reads device memory, between rounds.
struct HostAccessed {
  std::size_t op = 0;
  bool write = false;
  Address address;
  std::uint64_t bytes = 0;
  bool by_core = false;  ///< A load or a store of the control core's, not a transfer of the host's.
};

/// Models run a few cycles ahead of one another, so events come nearly, not exactly, in order.
/// After this one, no flit moves and no instruction begins or ends before `cycle`.
struct TimeReached {
  Cycle cycle;
};

/// A flit is valid on a link from `cycle` on. Its `FlitMoved` follows when that is known.
struct FlitOffered {
  Cycle cycle;
  const Link& link;
  const Flit& flit;
};

/// A link's receiver takes a flit.
struct FlitMoved {
  Cycle cycle;
  const Link& link;
  const Flit& flit;
};

/// A flit that follows another on a link, so many cycles after it.
struct LaterFlit {
  Flit flit;
  Cycles after = 0;
};

/// The same for a flit and those that move with it in one transaction, which costs an observer
/// less.
struct RunMoved {
  Cycle cycle;
  const Link& link;
  const Flit& flit;
  std::span<const LaterFlit> later;

  [[nodiscard]] Cycle last_cycle() const {
    return later.empty() ? cycle : cycle + later.back().after;
  }
  /// Calls `visit` with each one's `FlitMoved`.
  template <class Visit>
  void for_each(Visit visit) const {
    visit(FlitMoved{cycle, link, flit});
    for (const LaterFlit& each : later) visit(FlitMoved{cycle + each.after, link, each.flit});
  }
};

/// The dispatch agent sends the flit in a staging slot.
struct Dispatched {
  Cycle cycle;
  int slot = 0;
  const Flit& flit;
  int credit = 0;  ///< Before this flit takes one.
  Domain clock = Domain::kAgent;
};

/// A queue holds one flit more or one less from `cycle` on.
struct QueueChanged {
  /// A router's inputs, in the order of `Direction`; then a unit's queues, and a memory port's.
  enum class Queue : std::uint8_t {
    kNorth,
    kEast,
    kSouth,
    kWest,
    kLocal,
    kInstructions,
    kReceived,
    kReads,
    kWrites
  };

  Cycle cycle;
  NodeId node;
  Queue queue{};
  int change = 0;
};

/// The dispatch agent's counters as they stand from `cycle` on. They need not have changed.
struct DispatchCounters {
  Cycle cycle;
  bool running = false;
  int flits_left = 0;
  int credit = 0;
  int signals = 0;
  Domain clock = Domain::kAgent;
};

/// A dispatch stops for want of credit, or goes on.
struct CreditChanged {
  Cycle cycle;
  bool starved = false;
  Domain clock = Domain::kAgent;
};

/// A unit takes an instruction from its queue.
struct InstructionBegan {
  Cycle cycle;
  NodeId node;
  NodeKind kind{};
  const Word& payload;
  Origin origin;
  DecodedInstruction instruction;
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
  const KernelStep& step;
  const VectorState& state;  ///< In the timed mode its vectors and predicates may lag behind.
};

/// A cluster does the arithmetic of a sweep's issues from `first` up to `end`.
struct SweepComputed {
  /// When the first of them reads L1. The others follow at the sweep's pace, so it is always in the
  /// clusters' clock.
  Cycle cycle;
  Origin origin;
  const Sweep& sweep;
  int first = 0;
  int end = 0;
  const Entry* a = nullptr;  ///< The two banks.
  const Entry* b = nullptr;
};

enum class TileUse : std::uint8_t { kSweep, kDrain, kSum };

/// A GEMM, a DRAIN or an inbound sum gets its turn at sub-tiles.
struct TileAccessed {
  Cycle cycle;
  NodeId node;
  Origin origin;
  TileUse use{};
  int first = 0;
  int count = 0;
};

/// Operands of exp2 are in the range that `exp2-wraps` gets wrong.
struct Exp2Wrapped {
  Origin origin;
  int chunk = 0;
  LaneMask elements = 0;
  Lane example;
};

/// The quantiser takes a NaN or an infinity for a number.
struct NonFiniteQuantised {
  Origin origin;
  Address entry;
  LaneMask lanes = 0;  ///< A bit for each of the entry's blocks that has one.
};

/// A memory port takes a write's descriptor, or one of its words.
struct WriteFlitTaken {
  Cycle cycle;
  NodeId port;
  const Flit& flit;
  Domain clock = Domain::kAgent;
};

/// An agent or a unit's port loses or misreads something, and does not say so.
struct Mishap {
  enum class Kind : std::uint8_t {
    kKickIgnored,      ///< Of the register at offset `index`, during a dispatch.
    kDispatchChanged,  ///< By a write to the register at offset `index`.
    kPastStaging,      ///< Slot `index` is dispatched.
    kMailboxFull,
    kReplyOwed,
    kGatherLags,  ///< At row `index`.
    kFillDoneEarly,
    kPacketLost,    ///< It is for mesh `index`.
    kNoCreditLeft,  ///< Likewise.
    kRingLost,
  };

  Kind kind{};
  NodeId node;
  int index = 0;
  Cycle cycle = kNever;
  bool certain = true;  ///< False if it depends on a timing that was not simulated.
};

/// Two pieces of work meet within one part of the machine, or come near to it.
struct Collision {
  enum class Kind : std::uint8_t {
    kPredicate,     ///< `later` reads predicate register `index`, which `earlier` writes.
    kChainStage,    ///< `later` sets stage `index`, which beats of `earlier` pass.
    kScoreboard,    ///< `later` reads register `index`, which `earlier` writes.
    kEmitTarget,    ///< `later` takes the drain path over while `earlier` has words on it.
    kRegisterWait,  ///< `later` waits until `earlier` has written register `index`.
    kLaneDrain,     ///< `later` waits until `earlier` has left the lanes.
    kEmitStall,     ///< The sweep of `later` waits for room in the drain queue.
    kRouterOutput,  ///< A flit of `later` loses output `index` to one of `earlier`.
    kMemoryPort,    ///< A read of `later` waits at a port for one of `earlier`.
    kEarlyWord,     ///< The FILL `earlier`, as it ends, takes the first word that `later` fetches.
    kHeldWrite,     ///< A write of `later` to L1 waits while `earlier` uses the RAM or the entry.
  };

  Kind kind{};
  Cycle cycle;
  NodeId node;
  Origin earlier;
  Origin later;
  int index = 0;
  Cycles slack = 0;  ///< How much sooner `later` could have come. Below zero it is harmed or waits.
};

enum class Activity : std::uint8_t {
  kIdle,             ///< No instruction, and nothing left running from one.
  kBusy,             ///< Computing, or moving data at its own pace.
  kWaitsForMemory,   ///< For read data, or for a memory port to take writes.
  kWaitsForLink,     ///< For the mesh to take flits that go to another unit.
  kWaitsForBank,     ///< For an L1 bank that something else is using.
  kWaitsForResults,  ///< A dependency: for earlier work to leave the unit's own pipeline.
};

/// `idle`, `busy`, or the cause of the wait as a report names it.
std::string_view to_string(Activity activity);

/// From `cycle` on a unit spends its time on something else. One unit's changes come in order.
struct ActivityChanged {
  Cycle cycle;
  NodeId node;
  Activity activity{};
};

/// A cluster has two sides. The L1 of any other unit holds plain words, as a vector core's does.
enum class BankSide : std::uint8_t { kA, kB, kVector };

struct BankId {
  NodeId node;
  BankSide side{};
  int bank = 0;

  friend constexpr auto operator<=>(BankId, BankId) = default;
};

enum class BankUse : std::uint8_t { kFill, kBurst, kStore, kSweep, kLoad, kDrain };

/// One or more accesses of an L1 bank, in the cycles `from` to `until`. Entries wrap in the bank.
struct BankAccess {
  Cycle from;
  Cycle until;
  int first_entry = 0;
  int entries = 1;
  std::int64_t accesses = 1;
  BankUse use{};
  Origin origin{};  ///< For a shared fill, the FILL that asked.
  int bank = 0;     ///< Of its side.

  static constexpr BankAccess one(Cycle cycle, int entry, BankUse use, const Origin& origin) {
    return {cycle, cycle, entry, 1, 1, use, origin};
  }
  /// The write that a read response or a burst's flit makes.
  static constexpr BankAccess of(Cycle cycle, int entry, const Flit& inbound) {
    const bool burst = inbound.header.type == FlitType::kData;
    return one(cycle, entry, burst ? BankUse::kBurst : BankUse::kFill, inbound.origin);
  }
};

struct BankAccessed {
  BankId bank;
  bool write = false;
  BankAccess access;
};

/// A write finds the port of its RAM taken, or would if the RAM had only one.
struct RamConflict {
  Cycle cycle;
  BankId bank;
  int entry = 0;
  int ram = 0;
  Cycles wait = 0;  ///< Until the port is free, in the unit's own cycles.
  bool stalls = false;
};

/// An instruction writes a value. `bytes` are those of the type that each place names.
struct ValueWritten {
  enum class Place : std::uint8_t {
    kVector,     ///< A `Chunk`: chunk `part` of register `index`.
    kScalar,     ///< An `E8M15`.
    kConstant,   ///< An `E8M15`.
    kPredicate,  ///< A `LaneMask`: chunk `part` of register `index`.
    kL1Word,     ///< A `Word` of a vector core's L1.
    kEntryA,     ///< An `Entry`: entry `index` of bank `part`.
    kEntryB,
    kSubTile,  ///< A `SubTile`, when its sweep is over or a sum has been added.
    kDrained,  ///< A `Word`: word `index` of a cluster's drain.
  };

  Cycle cycle;
  NodeId node;
  Origin origin;
  Place place{};
  int index = 0;
  int part = 0;
  std::span<const std::byte> bytes;
  LaneMask lanes = 0xFFFF;  ///< Those of a chunk that are written. The others have kept theirs.

  template <class Value>
  [[nodiscard]] Value as() const {
    Value value{};
    std::memcpy(static_cast<void*>(&value), bytes.data(), std::min(sizeof value, bytes.size()));
    return value;
  }
};

/// A hazard check has seen an error, an erratum or a warning. `cycle` may be unknown.
struct HazardSeen {
  Cycle cycle;
  NodeId node;
  std::string_view id;
  Domain clock = Domain::kMesh;
};

/// A hazard check has found that an access does harm at this place of an L1.
struct BankCollision {
  Cycle cycle;
  BankId bank;
  int entry = 0;
};

/// DRAM offers the first beat of a read, or takes the last beat of a write.
struct MemoryAccessed {
  Cycle cycle;
  Origin origin;
  bool write = false;
  Address address;
  std::size_t bytes = 0;
  Domain clock = Domain::kDram;  ///< The staging store is on the agent's.
  Cycle sent = kNever;           ///< The agent's cycle in which a write's last word left for DRAM.
};

/// The control core has run an instruction, from `cycle` on.
struct FirmwareStepped {
  Cycle cycle;
  Cycles cycles = 1;
  std::uint32_t pc = 0;
  std::uint32_t word = 0;
  std::string_view symbol;  ///< Of the function that it lies in.
};

/// A foreign unit has a signal for waveforms. It says so before the run, numbering them from 0.
struct SignalDeclared {
  NodeId unit;
  std::size_t signal = 0;  ///< A number that comes again gives its signal a further name.
  std::string_view scope;  ///< Modules, joined by dots.
  std::string_view name;
  int bits = 1;
  int low_bit = 0;
};

/// From `cycle` on, that signal has these binary digits, the top one first.
struct SignalChanged {
  Cycle cycle;
  NodeId unit;
  std::size_t signal = 0;
  std::string_view digits;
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
