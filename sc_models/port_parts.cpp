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

class L2Module final : public FlitModule {
 public:
  FlitPort& mesh;
  FlitPort& node;
  std::optional<L2Timing> timing;

  L2Module(const sc_core::sc_module_name& name, const Context& context, NodeKind unit)
      : FlitModule(name, Clock(context)),
        mesh(add_port("mesh", L2Timing::kMeshSide)),
        node(add_port("node", L2Timing::kNodeSide)),
        machine_(context.machine()),
        unit_(unit) {
    renew();
  }

 private:
  void renew() override { drive(timing.emplace(machine_, unit_, mesh, node)); }

  const Machine& machine_;
  NodeKind unit_;
};

class CrossingSide final : public FlitModule {
 public:
  FlitPort& port;
  CrossingTiming timing;

  CrossingSide(const sc_core::sc_module_name& name, const Context& context, Domain domain,
               bool drops_acks)
      : FlitModule(name, Clock(context, domain)),
        port(add_port("link", 0)),
        timing(context, domain, port, drops_acks) {
    drive(timing);
  }

  void face(CrossingSide& other) {
    timing.face(other.timing, [&other] { other.schedule(); });
  }

 private:
  void renew() override {
    timing.reset();
    drive(timing);
  }
};

struct Crossing {
  CrossingSide mesh_side;
  CrossingSide node_side;
  FlitPort& mesh = mesh_side.port;
  FlitPort& node = node_side.port;

  Crossing(const std::string& name, const Context& context, Domain domain, bool drops_acks)
      : mesh_side((name + "_mesh").c_str(), context, Domain::kMesh, drops_acks),
        node_side((name + "_node").c_str(), context, domain, false) {
    mesh_side.face(node_side);
    node_side.face(mesh_side);
  }

  [[nodiscard]] bool at_rest() const { return mesh_side.at_rest() && node_side.at_rest(); }
};

}  // namespace

struct PortParts::Parts {
  std::optional<L2Module> l2;
  std::optional<Crossing> crossing;
  bool of_modelled_unit = false;
};

PortParts::PortParts(const Context& context) : context_(context), machine_(context.machine()) {}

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
    if (!part) return from;
    from.bind((to_node ? part->mesh : part->node).in);
    return (to_node ? part->node : part->mesh).out;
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
    parts->l2.emplace((name + "_l2").c_str(), context_, node.kind);
  if (!node.is_unit() || machine_.unit_crossings) {
    // With that erratum off a cluster counts its acknowledgements, and so may a foreign unit.
    const bool drops_acks = parts->of_modelled_unit && unit_kind(node.kind).drops_write_acks &&
                            machine_.errata.completion_before_data;
    parts->crossing.emplace(name + "_crossing", context_, context_.domain_of(node.at), drops_acks);
    if (parts->l2) parts->l2->node.watch(parts->crossing->mesh_side.timing);
  }
  return *parts;
}

void PortParts::show_crossing(NodeId memory_port, FlitPort& port) {
  const auto found = parts_.find(memory_port);
  if (found == parts_.end()) return;
  if (auto& crossing = found->second->crossing) port.watch(crossing->node_side.timing);
}

bool PortParts::at_rest() const {
  return std::ranges::all_of(parts_, [](const auto& each) {
    const Parts& parts = *each.second;
    return (!parts.l2 || parts.l2->at_rest()) && (!parts.crossing || parts.crossing->at_rest());
  });
}

void PortParts::add_blockages(std::vector<Blockage>& blockages) const {
  for (const auto& [node, parts] : parts_) {
    const bool stuck = (parts->l2 && parts->l2->timing->blocks_node()) ||
                       (parts->crossing && parts->crossing->mesh_side.timing.is_blocked());
    if (stuck && parts->of_modelled_unit &&
        std::ranges::find(blockages, node, &Blockage::node) == blockages.end()) {
      blockages.push_back({node, Blockage::Reason::kLink});
    }
  }
}

void PortParts::persist(Archive& archive, NodeId unit) {
  if (const auto found = parts_.find(unit); found != parts_.end()) {
    if (auto& l2 = found->second->l2) l2->timing->adapter().persist(archive);
  }
}

L2Window PortParts::l2_window(NodeId unit) const {
  const auto found = parts_.find(unit);
  if (found == parts_.end()) return {};
  const auto& l2 = found->second->l2;
  return l2 ? l2->timing->window() : L2Window{};
}

}  // namespace ktsim
