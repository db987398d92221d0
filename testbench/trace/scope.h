// The part of a run that its traces show.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "isa/events/filter.h"
#include "isa/machine/context.h"

namespace ktsim {

/// Both ends belong to it.
struct Span {
  std::int64_t first = std::numeric_limits<std::int64_t>::min();
  std::int64_t last = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool has(std::int64_t value) const { return first <= value && value <= last; }
  friend bool operator==(Span, Span) = default;
};

struct TraceFilter : SignalFilter {
  Span rounds{};
  Span cycles{};    ///< Counted within each round.
  Span absolute{};  ///< Counted from reset.

  [[nodiscard]] bool limits_time() const {
    return rounds != Span{} || cycles != Span{} || absolute != Span{};
  }
};

/// The names of the groups of signals, in their order.
inline constexpr std::array<std::string_view, 11> kSignalGroupNames{
    "clock",    "links",   "queues", "units",    "banks", "memory",
    "dispatch", "markers", "rtl",    "payloads", "values"};

/// The flags that make the filter. Empty if it leaves nothing out.
std::string to_string(const TraceFilter& filter);

/// A round reaches up to the start of the next, so its settling time belongs to it. Cycles before
/// the first round count as that round's, from below zero.
class TraceScope {
 public:
  /// Make it before the traces, so that it hears of each round first.
  TraceScope(Context& context, TraceFilter filter, bool has_core = false);
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

  [[nodiscard]] const TraceFilter& filter() const { return filter_; }
  /// The rounds before it lie in a checkpoint.
  void begin_at(std::size_t round) {
    filter_.rounds.first = std::max(filter_.rounds.first, static_cast<std::int64_t>(round));
  }
  /// The control core runs, and counts as a unit that no node names.
  [[nodiscard]] bool shows_core() const { return has_core_ && filter_.nodes.empty(); }

  struct RoundCycle {
    std::size_t round = 0;
    Cycles cycle = 0;
  };
  /// `kNever`, which the fast mode gives, is in the latest round.
  [[nodiscard]] RoundCycle in_round(Cycle cycle) const;
  /// Certain once a `TimeReached` or a `RoundBegan` has passed the cycle.
  [[nodiscard]] bool has(Cycle cycle) const { return has(cycle, cycle); }
  /// True if any cycle from `first` to `last` is shown.
  [[nodiscard]] bool has(Cycle first, Cycle last) const;

 private:
  TraceFilter filter_;
  bool has_core_;
  std::vector<Cycle> round_starts_;
};

}  // namespace ktsim
