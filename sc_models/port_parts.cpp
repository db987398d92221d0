// Gives the parts their sockets, and splices them into the links.
#include "sc_models/port_parts.h"

#include <algorithm>
#include <optional>

#include "sc_models/core/crossing_timing.h"
#include "sc_models/core/l2_timing.h"
#include "sc_models/core/module_names.h"
#include "sc_models/flit_module.h"

namespace ktsim {
namespace {

template <class Timing>
class PortModule final : public FlitModule {
 public:
  FlitPort& mesh;
  FlitPort& node;
  Timing timing;

  template <class Option>
  PortModule(const sc_core::sc_module_name& name, const Machine& machine, Option option)
      : FlitModule(name, machine),
        mesh(add_port("mesh", PortPart::kMeshSide)),
        node(add_port("node", PortPart::kNodeSide)),
        timing(machine, option, mesh, node) {
    drive(timing);
  }

  /// Binds `sender` to the part, and returns the socket by which its flits leave it.
  FlitInitiatorSocket& after(FlitInitiatorSocket& sender, bool to_node) {
    sender.bind((to_node ? mesh : node).in);
    return (to_node ? node : mesh).out;
  }
};

}  // namespace

struct PortParts::Parts {
  std::optional<PortModule<L2Timing>> l2;
  std::optional<PortModule<CrossingTiming>> crossing;
  bool of_modelled_unit = false;
};

PortParts::PortParts(const Context& context) : machine_(context.machine()) {}

PortParts::~PortParts() = default;

void PortParts::connect(const Link& link, bool foreign, FlitInitiatorSocket& sender,
                        MeshLink& wires, FlitTargetSocket& receiver) {
  const bool to_node = link.from.is_router;
  const LinkEnd& node = to_node ? link.to : link.from;
  const bool has_parts =
      node.is_unit() ? machine_.unit_l2 || machine_.unit_crossings : machine_.agent_crossings;
  if (node.is_router || !has_parts) {
    sender.bind(wires.in);
    wires.out.bind(receiver);
    return;
  }
  Parts& parts = parts_at(node, foreign);
  const auto through = [to_node](auto& part, FlitInitiatorSocket& from) -> FlitInitiatorSocket& {
    return part ? part->after(from, to_node) : from;
  };
  (to_node ? through(parts.l2, sender) : through(parts.crossing, sender)).bind(wires.in);
  (to_node ? through(parts.crossing, wires.out) : through(parts.l2, wires.out)).bind(receiver);
}

PortParts::Parts& PortParts::parts_at(const LinkEnd& node, bool foreign) {
  std::unique_ptr<Parts>& parts = parts_[node.at];
  if (parts) return *parts;
  parts = std::make_unique<Parts>();
  parts->of_modelled_unit = node.is_unit() && !foreign;
  const std::string name = module_name(node);
  if (node.is_unit() && machine_.unit_l2)
    parts->l2.emplace((name + "_l2").c_str(), machine_, node.kind);
  if (!node.is_unit() || machine_.unit_crossings) {
    // With that erratum off a cluster counts its acknowledgements, and so may a foreign unit.
    const bool drops_acks = parts->of_modelled_unit && unit_kind(node.kind).drops_write_acks &&
                            machine_.errata.completion_before_data;
    parts->crossing.emplace((name + "_crossing").c_str(), machine_, drops_acks);
  }
  return *parts;
}

bool PortParts::at_rest() const {
  return std::ranges::all_of(parts_, [](const auto& each) {
    const Parts& parts = *each.second;
    return (!parts.l2 || parts.l2->at_rest()) && (!parts.crossing || parts.crossing->at_rest());
  });
}

void PortParts::add_blockages(std::vector<Blockage>& blockages) const {
  for (const auto& [node, parts] : parts_) {
    const bool stuck = (parts->l2 && parts->l2->timing.blocks_node()) ||
                       (parts->crossing && parts->crossing->timing.blocks_node());
    if (stuck && parts->of_modelled_unit &&
        std::ranges::find(blockages, node, &Blockage::node) == blockages.end()) {
      blockages.push_back({node, Blockage::Reason::kLink});
    }
  }
}

L2Window PortParts::l2_window(NodeId unit) const {
  const auto found = parts_.find(unit);
  if (found == parts_.end()) return {};
  const auto& l2 = found->second->l2;
  return l2 ? l2->timing.window() : L2Window{};
}

}  // namespace ktsim
