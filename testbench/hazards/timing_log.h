// What the checks have found out about one round's timing, kept for a round that reuses it.
#pragma once

#include <limits>
#include <unordered_map>
#include <vector>

#include "testbench/hazards/findings.h"

namespace ktsim {

/// The checks follow a reused round in program order. That shows all that depends on its data and
/// addresses. This adds the rest: the waits and the margins.
class TimingLog {
 public:
  /// Call it as the round begins.
  explicit TimingLog(const Program& program);

  /// Both return the place for its description, if they need that.
  Findings::Describe* add(const Sighting& sighting);
  Findings::Describe* add_margin(const Sighting& sighting, Cycles slack, bool guarded);

  /// False if the round has a race, or anything else that the fast engine would not do alike.
  [[nodiscard]] bool can_repeat() const { return can_repeat_; }
  /// For the round that `program` is in.
  void repeat(const Program& program, Findings& findings) const;
  [[nodiscard]] std::size_t bytes() const { return entries_.capacity() * sizeof(Entry); }

 private:
  struct Entry {
    Sighting sighting;
    bool is_margin = false;
    bool guarded = false;
    Cycles slack = std::numeric_limits<Cycles>::max();
    Findings::Describe describe{};
  };

  /// The last entry that folds into the same record, if it blames the same step, or else a new one.
  /// Null once the round cannot be repeated.
  Entry* entry_for(const Sighting& sighting, bool is_margin, bool guarded);

  std::array<Cycle, kDomains.size()> starts_;  ///< Of the round, in each clock.
  std::uint32_t first_instruction_;
  bool can_repeat_ = true;
  std::vector<Entry> entries_;
  std::unordered_map<unsigned, std::size_t> latest_;  ///< By the hazard, the node and those flags.
};

}  // namespace ktsim
