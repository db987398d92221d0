// Decides what a race amounts to, and says it.
#include "testbench/hazards/race.h"

#include <fmt/format.h>

namespace ktsim {
namespace {

std::string place_text(const Race::Place& place, const Extent& extent) {
  const bool one = extent.first == extent.last;
  switch (place.kind) {
    case Race::Place::Kind::kMemory: return "memory " + extent.address_range();
    case Race::Place::Kind::kTile:
      return fmt::format("sub-tile{} {}", one ? "" : "s", extent.range());
    case Race::Place::Kind::kBank: break;
  }
  if (place.bank.side == BankSide::kVector)
    return fmt::format("L1 word{} {}", one ? "" : "s", extent.range());
  return fmt::format("{} {} of side {}, bank {}", one ? "entry" : "entries", extent.range(),
                     place.bank.side == BankSide::kA ? 'A' : 'B', place.bank.bank);
}

/// The blamed instruction, the later in program order, is listed first.
struct Description {
  Race::Place place;
  bool first_writes;
  bool second_writes;
  std::optional<std::pair<Cycles, Cycles>> cycles;
  bool overtaken;
  std::int64_t timed_at;  ///< The cycles are those of the extent that was seen first.

  std::string operator()(const Extent& extent) const {
    const char* first = first_writes ? "writes" : "reads";
    const char* second = second_writes ? "writes" : "reads";
    const std::string where = place_text(place, extent);
    if (!cycles)
      return fmt::format("The first {} {}, and nothing makes it wait until the second {} there.",
                         first, where, second);
    const std::int64_t size = place.kind == Race::Place::Kind::kMemory ? kWordBytes : 1;
    const std::string one = place_text(place, {timed_at, timed_at + size - 1});
    std::string text =
        fmt::format("The first {} {} in cycle {}; the second {} there {} cycle {}.", first, one,
                    cycles->first, second, overtaken ? "as late as" : "in", cycles->second);
    if (one != where) text += fmt::format("\nIn all they meet on {}.", where);
    if (extent.spoilt != 0) {
      text += fmt::format("\n{} sub-tile{} computed from the wrong operands.", extent.spoilt,
                          extent.spoilt == 1 ? " is" : "s are");
    }
    return text;
  }
};

}  // namespace

std::optional<std::size_t> judge(const Race& race, const Program& program, Findings& findings) {
  const bool overtaken = program.timed() && race.slack < 0;
  // The slack of a FILL behind a sweep tells how well the double buffering fits, guarded or not.
  const bool shows_margin = program.timed() && race.hazard == Hazard::kFillOverLiveSweep;
  if (race.ordered && !overtaken && !shows_margin) return std::nullopt;

  Sighting sighting{race.hazard,      race.later.origin, race.earlier.origin,
                    race.later.cycle, race.extent,       program.timed()};
  if (race.place.kind != Race::Place::Kind::kMemory) sighting.at = race.place.bank.node;
  if (!sighting.at && race.later.origin.is_outsider()) sighting.at = program.machine().map.agent();
  sighting.clock = race.clock;
  Description description{race.place,   race.later.write, race.earlier.write,
                          std::nullopt, overtaken,        race.extent.first};
  if (!program.timed()) {
    findings.report(sighting, description);
    return std::nullopt;
  }
  description.cycles = {findings.in_round(sighting, race.later.cycle),
                        findings.in_round(sighting, race.earlier.cycle)};
  // What was over before the round began is as far off as the host happened to be slow.
  if (!overtaken && description.cycles->second < 0) return std::nullopt;
  Sighting closest = sighting;
  closest.extent.spoilt = 0;
  findings.margin(closest, race.slack, race.ordered && !overtaken, description);
  return overtaken ? std::optional(findings.report(sighting, description)) : std::nullopt;
}

}  // namespace ktsim
