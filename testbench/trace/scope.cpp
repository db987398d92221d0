// Finds a cycle's round, and holds both against the filter.
#include "testbench/trace/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace ktsim {

std::string to_string(const TraceFilter& filter) {
  std::vector<std::string> flags;
  flags.reserve(filter.nodes.size());
  for (const NodeId node : filter.nodes)
    flags.push_back(fmt::format("--trace-unit {},{}", node.x, node.y));
  const auto add_span = [&](const char* flag, Span span) {
    if (span == Span{}) return;
    flags.push_back(fmt::format("{} {}:{}", flag,
                                span.first == Span{}.first ? "" : std::to_string(span.first),
                                span.last == Span{}.last ? "" : std::to_string(span.last)));
  };
  add_span("--trace-rounds", filter.rounds);
  add_span("--trace-cycles", filter.cycles);
  if (filter.absolute != Span{})
    flags.push_back(
        fmt::format("--flight-recorder {}", filter.absolute.last - filter.absolute.first + 1));
  if ((~filter.groups & SignalFilter::kDefaultGroups) != 0) {
    std::vector<std::string_view> groups;
    for (std::size_t group = 0; group < kSignalGroupNames.size(); ++group) {
      if (filter.has(static_cast<SignalGroup>(group))) groups.push_back(kSignalGroupNames[group]);
    }
    flags.push_back(fmt::format("--trace-signals {}", fmt::join(groups, ",")));
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

TraceScope::TraceScope(Context& context, TraceFilter filter, bool has_core)
    : filter_(std::move(filter)), has_core_(has_core) {
  context.events().subscribe<RoundBegan>([this](const RoundBegan& event) {
    // Rounds that it has not heard of take no time.
    round_starts_.resize(event.round + 1, event.cycle);
  });
}

TraceScope::RoundCycle TraceScope::in_round(Cycle cycle) const {
  if (round_starts_.empty()) return {0, -1};
  auto next = round_starts_.end();
  if (is_known(cycle) && cycle < round_starts_.back()) {
    next = std::upper_bound(round_starts_.begin() + 1, round_starts_.end(), cycle);
  }
  return {static_cast<std::size_t>(next - round_starts_.begin() - 1), cycle - *(next - 1)};
}

bool TraceScope::has(Cycle first, Cycle last) const {
  if (!is_known(first)) return filter_.rounds.has(static_cast<std::int64_t>(in_round(first).round));
  first.count = std::max(first.count, filter_.absolute.first);
  last.count = std::min(last.count, filter_.absolute.last);
  while (first <= last) {
    const auto [round, from] = in_round(first);
    const Cycle end =
        round + 1 < round_starts_.size() ? std::min(last, round_starts_[round + 1] - 1) : last;
    if (filter_.rounds.has(static_cast<std::int64_t>(round)) && from <= filter_.cycles.last &&
        from + (end - first) >= filter_.cycles.first) {
      return true;
    }
    first = end + 1;
  }
  return false;
}

}  // namespace ktsim
