// What the hazard checks report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/base/cycle.h"
#include "isa/flit/address.h"
#include "testbench/hazards/catalogue.h"

namespace ktsim {

/// Where a hazard or a margin was first seen. Its repeats fold into `count`.
struct HazardSite {
  Hazard hazard{};
  NodeId node;
  std::size_t round = 0;
  std::optional<int> flit;      ///< The staging slot of the instruction that is to blame.
  std::optional<int> line;      ///< Its line, in a program that is run from assembly.
  std::optional<Cycles> cycle;  ///< Within the round.
  std::int64_t count = 1;
  std::string message;  ///< The instructions, a line each, and then what follows from them.
};

/// The elements of the host's reads that depend on a finding's values.
struct AffectedResults {
  std::int64_t elements = 0;  ///< Of 16 bits each.
  Address first;
  Address last;
};

struct Finding : HazardSite {
  HazardClass hazard_class{};  ///< The catalogue's, unless a warning has become an error.
  bool certain = true;         ///< False if it depends on a timing that was not simulated.
  bool allowed = false;
  bool fails = false;  ///< It makes the program count as wrong.
  std::optional<AffectedResults> results;
};

/// How near two accesses of one place came to being in the wrong order. Below zero they were.
struct Margin : HazardSite {
  Cycles slack = 0;  ///< How much sooner the later one could have come. The least of the repeats.
  bool guarded = false;  ///< Something other than timing keeps them in order.
};

struct HazardOptions {
  bool check = true;
  std::vector<Hazard> allowed{};  ///< Listed in the report, but neither shown nor failing.
  std::vector<Hazard> fatal{};    ///< Failing whatever their class, certain or not.
};

}  // namespace ktsim
