// Reads the flags that choose what the traces show.
#include <fmt/format.h>

#include <algorithm>

#include "testbench/engine/job.h"
#include "testbench/io/text.h"

namespace ktsim {
namespace {

std::int64_t number(std::string_view text) {
  text = trim(text);
  const auto value = to_number<std::int64_t>(text);
  if (!value || *value < 0 || !is_known(Cycle{*value}))
    throw InputError(excerpt(text) + " is no count");
  return *value;
}

unsigned groups(const std::vector<std::string>& names) {
  const std::vector<std::string> known(kSignalGroupNames.begin(), kSignalGroupNames.end());
  // A list of extras alone adds to the default.
  unsigned chosen = 0;
  for (const std::string& name : names) {
    const auto found =
        std::ranges::find_if(known, [&](const std::string& each) { return same_name(each, name); });
    if (found == known.end()) {
      throw InputError(fmt::format("unknown group {}; the nearest is '{}'", excerpt(name),
                                   nearest_name(name, known)));
    }
    chosen |= 1U << (found - known.begin());
  }
  return (chosen & SignalFilter::kDefaultGroups) == 0 ? chosen | SignalFilter::kDefaultGroups
                                                      : chosen;
}

}  // namespace

Span parse_span(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {number(text), number(text)};
  Span result;
  if (colon != 0) result.first = number(text.substr(0, colon));
  if (colon + 1 != text.size()) result.last = number(text.substr(colon + 1));
  if (result.last < result.first) throw InputError("it ends before it starts");
  return result;
}

NodeId parse_node(std::string_view text, const MeshMap& map) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) throw InputError("the form is X,Y");
  const auto coordinate = [](std::string_view part) {
    return static_cast<std::uint8_t>(std::min<std::int64_t>(number(part), 255));
  };
  const NodeId at{coordinate(text.substr(0, comma)), coordinate(text.substr(comma + 1))};
  if (map.kind(at) == NodeKind::kEmpty && map.router_of(at) != at)
    throw InputError("the mesh has nothing there");
  return at;
}

TraceFilter trace_filter(const TraceArguments& arguments, const MeshMap& map) {
  TraceFilter filter;
  for (const std::string& unit : arguments.units) {
    filter.nodes.push_back(within("--trace-unit " + unit, [&] { return parse_node(unit, map); }));
  }
  filter.groups = within("--trace-signals", [&] { return groups(arguments.groups); });
  if (!arguments.rounds.empty()) {
    filter.rounds =
        within("--trace-rounds " + arguments.rounds, [&] { return parse_span(arguments.rounds); });
  }
  if (!arguments.cycles.empty()) {
    filter.cycles =
        within("--trace-cycles " + arguments.cycles, [&] { return parse_span(arguments.cycles); });
  }
  return filter;
}

}  // namespace ktsim
