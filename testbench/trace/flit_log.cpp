// Writes flits as lines.
#include "testbench/trace/flit_log.h"

#include <fmt/format.h>

namespace ktsim {

FlitLog::FlitLog(const std::filesystem::path& path, Context& context, const TraceScope& scope)
    : OrderedLines(path, context, scope) {
  context.events().attach<FlitMoved>(*this);
}

void FlitLog::on(const FlitMoved& event) {
  const bool out = event.link.from.is_unit();
  if (!out && !event.link.to.is_unit()) return;
  const NodeId node = out ? event.link.from.at : event.link.to.at;
  add({event.cycle, node, out ? 1 : 0,
       fmt::format(" {},{} {} {:08x}{}\n", node.x, node.y, out ? "out" : "in",
                   event.flit.header.packed(), to_hex(event.flit.payload))});
}

std::string FlitLog::prefix(const Line& line) const {
  constexpr Cycles kRoundStride = 1'000'000;
  const auto at = scope().in_round(line.cycle);
  return std::to_string(static_cast<Cycles>(at.round) * kRoundStride + at.cycle);
}

}  // namespace ktsim
