// A call: consecutive rounds of one kernel, in which no unit needs what another has made.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_set>

#include "isa/machine/machine.h"
#include "testbench/profile/round_record.h"

namespace ktsim {

class Archive;

/// The sums that the remedies' estimates need.
struct Call {
  /// One unit's, as if it had its memory port to itself.
  struct Load {
    Cycles at_port = 0;
    Cycles elsewhere = 0;
  };
  /// The units of one kind in one mesh.
  struct Crew {
    std::map<NodeId, Load> loads;
    Cycles on_path = 0;
    std::int64_t pieces = 0;
    std::size_t fewest_in_a_round = SIZE_MAX;
  };
  struct Operand {
    std::int64_t filled = 0;  ///< Entries.
    std::int64_t distinct = 0;
    std::unordered_set<std::uint64_t> addresses;
  };
  struct Products {
    std::array<Operand, 2> sides;
    ClusterInstruction largest_gemm;
    std::int64_t tiles = 0;
    std::int64_t macs = 0;
    Cycles fills = 0;  ///< Of all clusters.
    Cycles fills_on_path = 0;
    bool shares_fills = false;
    bool drains_to_units = false;
  };

  void add(const RoundRecord& round, const Machine& machine);

  std::map<std::pair<int, NodeKind>, Crew> crews;
  bool has_chains = false;  ///< A unit reads what it has written itself.
  Products products;
  // The cycles of the critical path that each of these remedies takes away.
  double repeated_fills = 0;
  double quantising = 0;
  double round_trips = 0;
  Cycles repeated_uploads = 0;

  void persist(Archive& archive);
};

struct Saving {
  Cycles cycles = 0;
  std::string change{};
};

/// A change of the program.
struct Remedy {
  std::string_view id;
  std::string_view summary;
  Saving (*estimate)(const Call&, const Machine&);
};

std::span<const Remedy> remedies();

}  // namespace ktsim
