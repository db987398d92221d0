// Writes flits as lines.
#include "testbench/trace/flit_log.h"

#include <fmt/format.h>

#include <utility>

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
  if (at.round != round_) {
    const auto rounds = static_cast<Cycles>(at.round - std::exchange(round_, at.round));
    round_base_ = (time_ / kRoundStride + rounds) * kRoundStride;
  }
  time_ = round_base_ + at.cycle;
  return std::to_string(time_);
}

}  // namespace ktsim
