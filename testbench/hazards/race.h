// Two accesses of one place, of which at least one writes.
#pragma once

#include <optional>
#include <string>

#include "testbench/hazards/findings.h"

namespace ktsim {

struct Race {
  /// One side. Its cycle is `kNever` in program order.
  struct Access {
    Origin origin;
    Cycle cycle = kLongAgo;
    bool write = false;
  };
  /// What the extent counts.
  struct Place {
    enum class Kind : std::uint8_t { kMemory, kBank, kTile };
    Kind kind{};
    BankId bank{};  ///< For a tile, only the node.
  };

  Hazard hazard{};
  Access earlier;  ///< In program order.
  Access later;
  Place place;
  Extent extent;
  bool ordered = false;  ///< The hardware or the host keeps them in order under any timing.
  /// How much sooner `later` could have come. Below zero it has overtaken. Unused in program order.
  Cycles slack = 0;
  std::optional<Domain> clock{};  ///< That of its cycles, unless it is the place's unit's.
};

/// In program order a race that nothing orders is a finding under some timing. In the timed mode it
/// has a margin, and is a certain finding if the later access has overtaken. Returns the number of
/// a certain finding.
std::optional<std::size_t> judge(const Race& race, const Program& program, Findings& findings);

}  // namespace ktsim
