// Builds and binds the modules of a mesh.
#include "sc_models/accelerator.h"

#include <algorithm>

#include "isa/base/error.h"
#include "sc_models/cluster.h"
#include "sc_models/module_names.h"
#include "sc_models/signals/probe.h"
#include "sc_models/vector_core.h"

namespace ktsim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Context& context,
                         const std::vector<Seat>& seats)
    : sc_core::sc_module(name),
      context_(context),
      memory_agent_("memory_agent", context, status_changed_),
      dispatch_agent_("dispatch_agent", context, memory_agent_, status_changed_) {
  control.bind(dispatch_agent_.control);
  memory_agent_.dram_reads.socket.bind(dram_reads);
  memory_agent_.dram_writes.socket.bind(dram_writes);
  dispatch_agent_.mesh.out.bind(memory_agent_.dispatch_port().in);
  memory_agent_.dispatch_port().out.bind(dispatch_agent_.mesh.in);

  const std::vector<Link> links = mesh_links(context.machine().map);
  add_routers(links);
  for (const Seat& seat : seats) add_seat(seat);
  for (const NodeId node : context.machine().map.units()) {
    if (!foreign_.contains(node)) add_unit(node);
  }
  for (const Link& link : links) {
    const std::string link_name = module_name(link.from) + "_to_" + module_name(link.to);
    MeshLink& module =
        *links_.emplace_back(std::make_unique<MeshLink>(link_name.c_str(), context, link));
    ForeignUnit* sender = foreign_at(link.from);
    ForeignUnit* receiver = foreign_at(link.to);
    port_parts_.connect(link, sender != nullptr || receiver != nullptr,
                        sender != nullptr ? sender->out : port_at(link.from).out, module,
                        receiver != nullptr ? receiver->in : port_at(link.to).in);
  }
}

void sc_trace(sc_core::sc_trace_file* file, const Accelerator& accelerator, const std::string& name,
              const SignalFilter& filter) {
  auto probe = std::make_unique<SignalProbe>(sc_core::sc_gen_unique_name("probe"),
                                             accelerator.context_, filter);
  probe->add_to(file, name);
  accelerator.probes_.push_back(std::move(probe));
}

bool Accelerator::at_rest() const {
  return !memory_busy() && memory_agent_.at_rest() && dispatch_agent_.at_rest() &&
         port_parts_.at_rest() &&
         std::ranges::all_of(routers_, [](const auto& each) { return each.second->at_rest(); }) &&
         std::ranges::all_of(units_, [](const auto& each) { return each.second->port.at_rest(); });
}

std::vector<Blockage> Accelerator::blockages() const {
  std::vector<Blockage> all;
  for (const auto& [node, unit] : units_) {
    if (const auto blockage = unit->blockage()) all.push_back(*blockage);
  }
  port_parts_.add_blockages(all);
  if (const auto blockage = dispatch_agent_.blockage()) all.push_back(*blockage);
  return all;
}

void Accelerator::add_routers(const std::vector<Link>& links) {
  std::map<NodeId, std::vector<Direction>> attached;
  for (const Link& link : links) {
    if (link.from.is_router) attached[link.from.at].push_back(link.from.port);
  }
  for (const auto& [at, ports] : attached) {
    const std::string router_name = module_name({at, NodeKind::kEmpty, true});
    routers_[at] = std::make_unique<Router>(router_name.c_str(), context_, at, ports);
  }
}

void Accelerator::add_seat(const Seat& seat) {
  const LinkEnd end{seat.node, context_.machine().map.kind(seat.node)};
  if (!end.is_unit()) {
    throw InputError("no unit can be seated at " + to_string(seat.node) +
                     ": the machine's map has no cluster or vector core there");
  }
  if (foreign_.contains(seat.node))
    throw InputError("two units are seated at " + to_string(seat.node));
  foreign_[seat.node] = seat.make(module_name(end).c_str(), context_, seat.node);
}

void Accelerator::add_unit(NodeId node) {
  const NodeKind kind = context_.machine().map.kind(node);
  const std::string unit_name = module_name({node, kind});
  if (kind == NodeKind::kCluster) {
    units_[node] = std::make_unique<Cluster>(unit_name.c_str(), context_, node);
  } else {
    units_[node] = std::make_unique<VectorCore>(unit_name.c_str(), context_, node);
  }
}

ForeignUnit* Accelerator::foreign_at(const LinkEnd& end) {
  const auto found = foreign_.find(end.at);
  return end.is_router || found == foreign_.end() ? nullptr : found->second.get();
}

FlitPort& Accelerator::port_at(const LinkEnd& end) {
  if (end.is_router) return routers_.at(end.at)->port(end.port);
  if (end.is_unit()) return units_.at(end.at)->port.mesh;
  const std::vector<NodeId>& ports = context_.machine().map.memory_ports();
  return memory_agent_.port(
      static_cast<std::size_t>(std::ranges::find(ports, end.at) - ports.begin()));
}

}  // namespace ktsim
