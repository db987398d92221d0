// Every hazard that ktsim knows: its stable id, its class, and what it means.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ktsim {

enum class HazardClass : std::uint8_t {
  kError,        ///< The program's result or progress is wrong.
  kErratum,      ///< The hardware departs from its own documentation.
  kWarning,      ///< Suspect, but a program may mean it.
  kPerformance,  ///< It only costs cycles.
};

std::string_view to_string(HazardClass hazard_class);

/// The ids are stable. These numbers are not.
enum class Hazard : std::uint8_t {
  // Cluster
  kFillOverLiveSweep,
  kL1OffsetWrap,
  kFillCountWrap,
  kSweepReadsUnfilledEntry,
  kTileIndexWrap,
  kStaleSubTile,
  kAnchorExponentWrap,
  kEmitOnOpeningSweep,
  kEmitTargetOverwritten,
  kFusedDrainCount,
  kMulticastFillRace,
  kFillMeetsCuData,
  kDrainFormatMismatch,
  kSelfAddressedPeerDrain,
  kPeerAddRace,
  kUnknownOpcode,
  kNonFiniteOperand,
  kPumpOddNk,
  kPumpZeroBlock,
  kGemmRestartGap,
  kSmallTilePacing,
  kEmitBackpressure,
  // Vector
  kLoadBeforeFillLands,
  kStoreUnderFill,
  kPeerWriteOverLiveL1,
  kVectorL1Wrap,
  kWalkExhausted,
  kLoopEndSkipped,
  kAluInTreeMode,
  kKernelNeverHalts,
  kPredicateNotReady,
  kFp32StoreDropsLowHalf,
  kFp16ConvertLags,
  kExp2Wraps,
  kMultiplyTieRoundsAway,
  kAnyAllStaleSelect,
  kExpsumStaleMask,
  kChainOperandsReplaced,
  kD4ScoreboardWraps,
  kShuffleNotPredicated,
  kLaneDrainStall,
  kRegisterDependenceStall,
  kWordAtATimeMemory,
  // Mesh
  kInterleavedSenders,
  kBurstOutOfRange,
  kAckToNonAgent,
  kAwaitOvershoot,
  kAwaitNeverMet,
  kUnawaitedWork,
  kUnitFault,
  kFaultOverwritten,
  kNoUnitAtDestination,
  kCreditStarvation,
  kInstructionQueueDeadlock,
  kKickWhileRunning,
  kDispatchStateOverwritten,
  kStagingOverflow,
  kControlFlitDropped,
  kLinkContention,
  kDispatchBound,
  // Memory
  kReadOvertakesWrite,
  kWriteOvertakesRead,
  kUnorderedWrites,
  kUnwrittenRead,
  kUnalignedAddress,
  kAddressOutsideMemory,
  kUnservedAperture,
  kMalformedWriteBurst,
  kHostPartialWrite,
  kL2WindowBypass,
  kCompletionBeforeData,
  kGatherIndexLags,
  kFillDoneEarly,
  kPacketNeverArrives,
  kMemoryPortContention,
  kL1WriteWaits,
};

struct HazardEntry {
  Hazard hazard;
  std::string_view id;
  HazardClass hazard_class;
  std::string_view trigger;
  std::string_view effect;
  std::string_view fix;
  bool is_race = false;  ///< Whether it does harm depends on timing, so the fast mode does none.
};

std::span<const HazardEntry> hazard_catalogue();
const HazardEntry& entry_of(Hazard hazard);
/// Throws `InputError`, naming the nearest known id.
Hazard find_hazard(std::string_view id);

/// The entry, for a person.
std::string explanation(Hazard hazard);

}  // namespace ktsim
