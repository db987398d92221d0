// Keeps each link's gaps as the text that the page gets.
#include "testbench/trace/timeline/link_flits.h"

#include <utility>

#include "isa/mesh/topology.h"

namespace ktsim::timeline {

LinkFlits::LinkFlits(Context& context, const TraceScope& scope)
    : scope_(scope), links_(mesh_links(context.machine().map).size()) {
  if (scope.filter().has(SignalGroup::kLinks)) context.events().attach<FlitMoved>(*this);
}

void LinkFlits::on(const FlitMoved& event) {
  if (!scope_.filter().has(event.link) || !scope_.has(event.cycle)) return;
  if (++flits_ > kMostFlits) return links_.clear();
  Gaps& link = links_[event.link.index];
  if (!link.text.empty()) link.text += ',';
  link.text += std::to_string(event.cycle - std::exchange(link.last, event.cycle));
}

std::string LinkFlits::json() const {
  if (flits_ > kMostFlits) return "null";
  std::string text = "[";
  for (const Gaps& link : links_) text += (&link == links_.data() ? "[" : ",[") + link.text + "]";
  return text + "]";
}

}  // namespace ktsim::timeline
