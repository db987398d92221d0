// What the checks have found out about one round's timing, kept for a round that reuses it.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "testbench/hazards/findings.h"

namespace ktsim {

/// The checks follow a reused round in program order. That shows all that depends on its data and
/// addresses. This adds the rest: the waits and the margins.
class TimingLog {
 public:
  /// Call it as the round begins.
  explicit TimingLog(const Program& program);

  void add(const Sighting& sighting, const Findings::Describe& describe);
  void add_margin(const Sighting& sighting, Cycles slack, bool guarded,
                  const Findings::Describe& describe);

  /// False if the round has a race, or anything else that the fast engine would not do alike.
  [[nodiscard]] bool can_repeat() const { return can_repeat_; }
  /// For the round that `program` is in.
  void repeat(const Program& program, Findings& findings) const;
  [[nodiscard]] std::size_t bytes() const { return entries_.capacity() * sizeof(Entry); }

 private:
  struct Entry {
    Sighting sighting;
    Findings::Describe describe;
    std::optional<Cycles> slack{};  ///< Of a margin.
    bool guarded = false;
  };

  /// The last entry that folds into the same record, if it blames the same step. Or else a new one.
  Entry* last_like(Entry entry);

  std::array<Cycle, kDomains.size()> starts_;  ///< Of the round, in each clock.
  std::uint32_t first_instruction_;
  bool can_repeat_ = true;
  std::vector<Entry> entries_;
  std::map<std::tuple<Hazard, NodeId, bool, bool>, std::size_t> latest_;
};

}  // namespace ktsim
