// Sorts a round's sightings by whether a reused round sees them again, and tells the others anew.
#include "testbench/hazards/timing_log.h"

#include <algorithm>
#include <utility>

namespace ktsim {
namespace {

using enum Hazard;

/// Only the timed mode sees these.
constexpr std::array kWaits{kEmitBackpressure,     kLinkContention,          kL1WriteWaits,
                            kMemoryPortContention, kRegisterDependenceStall, kLaneDrainStall};
/// Both modes see these at the same instructions, and compute the same values in spite of them.
constexpr std::array kSeenInProgramOrder{kDispatchBound,
                                         kWordAtATimeMemory,
                                         kGemmRestartGap,
                                         kSmallTilePacing,
                                         kUnwrittenRead,
                                         kStaleSubTile,
                                         kSweepReadsUnfilledEntry,
                                         kNonFiniteOperand,
                                         kExp2Wraps,
                                         kPumpZeroBlock,
                                         kPumpOddNk,
                                         kAnchorExponentWrap,
                                         kUnalignedAddress,
                                         kAddressOutsideMemory,
                                         kShuffleNotPredicated};
/// The margins of all other races name addresses of memory.
constexpr std::array kMarginsWithinUnits{kFillOverLiveSweep, kLoadBeforeFillLands, kStoreUnderFill,
                                         kPredicateNotReady, kChainOperandsReplaced};

bool is_among(Hazard hazard, std::span<const Hazard> hazards) {
  return std::ranges::find(hazards, hazard) != hazards.end();
}

std::array<Cycle, kDomains.size()> starts_of_round(const Program& program) {
  std::array<Cycle, kDomains.size()> starts{};
  std::ranges::transform(kDomains, starts.begin(), [&](Domain domain) {
    return program.context().clocks().not_before(Domain::kMesh, program.round_start(), domain);
  });
  return starts;
}

}  // namespace

TimingLog::TimingLog(const Program& program)
    : starts_(starts_of_round(program)), first_instruction_(program.first_of_round()) {}

TimingLog::Entry* TimingLog::entry_for(const Sighting& sighting, bool is_margin, bool guarded) {
  if (std::min(sighting.blamed.instruction, sighting.other.instruction) < first_instruction_)
    can_repeat_ = false;
  if (!can_repeat_) return nullptr;
  const unsigned kind = (is_margin ? 2U : 0U) | (guarded ? 1U : 0U);
  const auto [latest, is_first] = latest_.try_emplace(
      kind << 16 | static_cast<unsigned>(sighting.hazard) << 8 | sighting.node().packed(), 0);
  if (!is_first) {
    Entry& last = entries_[latest->second];
    if (last.sighting.blamed == sighting.blamed &&
        (is_margin || last.sighting.other == sighting.other))
      return &last;
  }
  latest->second = entries_.size();
  return &entries_.emplace_back(Entry{sighting, is_margin, guarded});
}

Findings::Describe* TimingLog::add(const Sighting& sighting) {
  if (!is_among(sighting.hazard, kWaits)) {
    can_repeat_ = can_repeat_ && is_among(sighting.hazard, kSeenInProgramOrder);
    return nullptr;
  }
  Entry* entry = entry_for(sighting, false, false);
  if (entry == nullptr) return nullptr;
  if (!entry->describe) return &entry->describe;
  entry->sighting.extent.add(sighting.extent);
  return nullptr;
}

Findings::Describe* TimingLog::add_margin(const Sighting& sighting, Cycles slack, bool guarded) {
  can_repeat_ = can_repeat_ && is_among(sighting.hazard, kMarginsWithinUnits);
  Entry* entry = entry_for(sighting, true, guarded);
  if (entry == nullptr || slack >= entry->slack) return nullptr;
  entry->sighting = sighting;
  entry->slack = slack;
  return &entry->describe;
}

void TimingLog::repeat(const Program& program, Findings& findings) const {
  const Context& context = program.context();
  const auto starts = starts_of_round(program);
  for (const Entry& entry : entries_) {
    Sighting sighting = entry.sighting;
    for (Origin* origin : {&sighting.blamed, &sighting.other})
      origin->instruction += program.first_of_round() - first_instruction_;
    const auto clock = static_cast<std::size_t>(
        sighting.clock ? *sighting.clock : context.domain_of(sighting.node()));
    sighting.cycle = starts[clock] + (sighting.cycle - starts_[clock]);
    if (entry.is_margin) {
      findings.margin(sighting, entry.slack, entry.guarded, entry.describe);
    } else {
      findings.report(sighting, entry.describe);
    }
  }
}

}  // namespace ktsim
