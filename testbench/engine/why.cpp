// Replays a capture for one element's lineage, and words that.
#include "testbench/engine/why.h"

#include <fmt/format.h>

#include "isa/machine/instruction_text.h"
#include "testbench/engine/replay.h"
#include "testbench/io/text.h"

namespace ktsim {

Ancestry trace_back(const Capture& capture, Address element, int depth, RunOptions options) {
  options.timing = Timing::kFast;
  options.hazards.check = false;
  check_range(element, 1);
  CaptureReplay replay(capture, options);
  const Lineage lineage(replay.simulation().meshes(), element);
  Report report = replay.run();
  if (report.stopped) throw Stopped();
  return {element, depth, lineage.ancestors(depth), std::move(report)};
}

std::string Ancestry::who(const Ancestor& ancestor) const {
  if (!ancestor.round) return "the host";
  const MeshMap& map = report.machine.map_of(ancestor.mesh);
  return (is_unit(map.kind(ancestor.node)) ? node_text(map, ancestor.node) : "the mover") +
         mesh_suffix(ancestor.mesh);
}

std::string Ancestry::what(const Ancestor& ancestor) const {
  if (ancestor.round) return ancestor.text;
  const TensorName* tensor = report.tensor_at(ancestor.first, ancestor.op);
  return fmt::format("{}..{}{}", to_string(ancestor.first), to_string(ancestor.last),
                     tensor != nullptr ? ", in tensor " + tensor->name : "");
}

std::string Ancestry::text() const {
  std::string text = problems_text(report);
  if (ancestors.empty()) return text + fmt::format("Nothing has written {}.\n", to_string(element));
  text += fmt::format("The element at {} comes from:\n", to_string(element));
  std::vector<const Ancestor*> latest_first(ancestors.size());
  std::ranges::transform(ancestors, latest_first.begin(),
                         [](const Ancestor& each) { return &each; });
  std::ranges::stable_sort(latest_first, std::greater(), &Ancestor::op);
  std::string heading;
  for (const Ancestor* each : latest_first) {
    const std::string names = names_text(report, each->op);
    const std::string own = fmt::format(
        "{}, {}{}{}\n", who(*each),
        each->round ? fmt::format("round {}", *each->round) : fmt::format("op {}", each->op),
        names.empty() ? "" : ", ", names);
    if (std::exchange(heading, own) != own) text += own;
    text += fmt::format("  {:>3} back {:>15}  {}\n", each->depth, many(each->elements, "element"),
                        what(*each));
  }
  if (ancestors.back().depth == depth) text += "A greater depth may show more.\n";
  return text;
}

}  // namespace ktsim
