// What the hazard checks report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/base/clocks.h"
#include "isa/flit/address.h"
#include "testbench/hazards/catalogue.h"

namespace ktsim {

/// One time that something was seen.
struct HazardInstance {
  std::size_t round = 0;
  std::size_t op = 0;           ///< The capture's: that of the round, or the host's read or write.
  std::optional<int> flit;      ///< The staging slot of the instruction that is to blame.
  std::optional<int> line;      ///< Its line, in a program that is run from assembly.
  std::optional<Cycles> cycle;  ///< Within the round.
  std::optional<int> pc;        ///< Of the word of a kernel that is to blame.
  std::int64_t count = 1;
};

/// Where a hazard or a margin was first seen. Its repeats fold into `count`.
struct HazardSite : HazardInstance {
  Hazard hazard{};
  int mesh = 0;
  NodeId node;
  std::string message;  ///< The instructions, a line each, and then what follows from them.

  /// It is at the router of `node`, not at the unit or the port that is there.
  [[nodiscard]] bool at_router() const { return hazard == Hazard::kLinkContention; }
};

/// The elements of the host's reads that depend on a finding's values.
struct AffectedResults {
  std::int64_t elements = 0;  ///< Of 16 bits each.
  Address first;
  Address last;

  void add(const AffectedResults& more) {
    *this = elements == 0 ? more
                          : AffectedResults{elements + more.elements, std::min(first, more.first),
                                            std::max(last, more.last)};
  }
};

struct Finding : HazardSite {
  HazardClass hazard_class{};  ///< The catalogue's, unless a warning has become an error.
  bool certain = true;         ///< False if it depends on a timing that was not simulated.
  bool allowed = false;
  bool fails = false;  ///< It makes the program count as wrong.
  std::optional<AffectedResults> results;
  /// For an erratum, those results that it has put off by more than their last place.
  std::optional<AffectedResults> changed;
  /// The first and its repeats, unless it only costs cycles. A loop's passes count as one.
  std::vector<HazardInstance> instances;
};

/// By class, the errors first, and then by time.
void sort_findings(std::vector<Finding>& findings);

/// How near two accesses of one place came to being in the wrong order. Below zero they were.
struct Margin : HazardSite {
  Cycles slack = 0;  ///< How much sooner the later one could have come. The least of the repeats.
  Domain clock{};    ///< That the slack counts in.
  bool guarded = false;  ///< Something other than timing keeps them in order.
};

struct HazardOptions {
  bool check = true;
  std::vector<Hazard> allowed{};  ///< Listed in the report, but neither shown nor failing.
  std::vector<Hazard> fatal{};    ///< Failing whatever their class, certain or not.

  [[nodiscard]] bool is_fatal(Hazard hazard) const {
    return std::ranges::count(fatal, hazard) != 0;
  }
  [[nodiscard]] bool allows(Hazard hazard) const {
    return std::ranges::count(allowed, hazard) != 0 && !is_fatal(hazard);
  }
};

}  // namespace ktsim
