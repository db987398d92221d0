// Builds and binds the modules of a mesh.
#include "sc_models/accelerator.h"

#include <algorithm>
#include <map>

#include "isa/agent/address_map.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "sc_models/core/module_names.h"
#include "sc_models/dispatch_agent.h"
#include "sc_models/memory_agent.h"
#include "sc_models/mesh_link.h"
#include "sc_models/port_parts.h"
#include "sc_models/router.h"
#include "sc_models/signal_probe.h"
#include "sc_models/unit_module.h"

namespace ktsim {

struct Accelerator::Parts {
  Parts(const Context& in, sc_core::sc_event& status_changed)
      : context(in),
        memory_agent("memory_agent", context, status_changed),
        dispatch_agent("dispatch_agent", context, memory_agent, status_changed) {}

  void add_routers(const std::vector<Link>& all) {
    std::map<NodeId, std::vector<Direction>> attached;
    for (const Link& link : all) {
      if (link.from.is_router) attached[link.from.at].push_back(link.from.port);
    }
    for (const auto& [at, ports] : attached) {
      const std::string name = module_name({at, NodeKind::kEmpty, true});
      routers[at] = std::make_unique<Router>(name.c_str(), context, at, ports);
    }
  }

  void add_units(const std::vector<Seat>& seats, const MakeBank& make_bank) {
    const MeshMap& map = context.machine().map;
    const auto name_at = [&](NodeId node) { return module_name({node, map.kind(node)}); };
    for (const Seat& seat : seats) {
      if (!is_unit(map.kind(seat.node))) {
        throw InputError("no unit can be seated at " + to_string(seat.node) +
                         ": the machine's map has no unit there");
      }
      if (!context.clocks().same_rate(context.domain_of(seat.node), Domain::kMesh)) {
        throw InputError("a foreign unit runs on the mesh's clock, so the one at " +
                         to_string(seat.node) + " needs its kind's rate to equal clock_mhz");
      }
      if (foreign.contains(seat.node))
        throw InputError("two units are seated at " + to_string(seat.node));
      foreign[seat.node] = seat.make(name_at(seat.node).c_str(), context, seat.node);
    }
    for (const NodeId node : map.units()) {
      if (!foreign.contains(node))
        units[node] = std::make_unique<UnitModule>(name_at(node).c_str(), context, node, make_bank);
    }
  }

  void add_link(const Link& link) {
    const std::string name = module_name(link.from) + "_to_" + module_name(link.to);
    MeshLink& wires = *links.emplace_back(std::make_unique<MeshLink>(name.c_str(), context, link));
    ForeignUnit* sender = foreign_at(link.from);
    ForeignUnit* receiver = foreign_at(link.to);
    port_parts.connect(link, sender != nullptr || receiver != nullptr,
                       sender != nullptr ? sender->out : port_at(link.from).out, wires,
                       receiver != nullptr ? receiver->in : port_at(link.to).in);
  }

  ForeignUnit* foreign_at(const LinkEnd& end) {
    const auto found = foreign.find(end.at);
    return end.is_router || found == foreign.end() ? nullptr : found->second.get();
  }

  FlitPort& port_at(const LinkEnd& end) {
    if (end.is_router) return routers.at(end.at)->port(end.port);
    if (end.is_unit()) return units.at(end.at)->port.mesh;
    const std::vector<NodeId>& ports = context.machine().map.memory_ports();
    return memory_agent.port(
        static_cast<std::size_t>(std::ranges::find(ports, end.at) - ports.begin()));
  }

  const Context& context;
  MemoryAgent memory_agent;
  DispatchAgent dispatch_agent;
  std::map<NodeId, std::unique_ptr<Router>> routers;
  std::map<NodeId, std::unique_ptr<UnitModule>> units;
  std::map<NodeId, std::unique_ptr<ForeignUnit>> foreign;
  std::vector<std::unique_ptr<MeshLink>> links;
  PortParts port_parts{context};
  std::vector<std::unique_ptr<SignalProbe>> probes;
};

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Context& context,
                         const std::vector<Seat>& seats, const MakeBank& make_bank)
    : sc_core::sc_module(name), parts_(std::make_unique<Parts>(context, status_changed_)) {
  MemoryAgent& memory = parts_->memory_agent;
  DispatchAgent& dispatch = parts_->dispatch_agent;
  control.bind(dispatch.control);
  memory.dram_reads.socket.bind(dram_reads);
  memory.dram_writes.socket.bind(dram_writes);
  dispatch.mesh.out.bind(memory.dispatch_port().in);
  memory.dispatch_port().out.bind(dispatch.mesh.in);

  context.set_peek([this](Address from, std::span<std::byte> out) { peek(from, out); });

  const std::vector<Link> links = mesh_links(context.machine().map);
  parts_->add_routers(links);
  parts_->add_units(seats, make_bank);
  for (const Link& link : links) parts_->add_link(link);
  for (std::size_t index = 0; const NodeId node : context.machine().map.memory_ports())
    parts_->port_parts.show_crossing(node, memory.port(index++));
}

Accelerator::~Accelerator() = default;

void Accelerator::peek(Address from, std::span<std::byte> out) {
  if (is_staged(parts_->context, from)) return staging_store().read(from, out);
  tlm::tlm_generic_payload transaction;
  transaction.set_read();
  transaction.set_address(from.value);
  transaction.set_data_ptr(reinterpret_cast<unsigned char*>(out.data()));
  transaction.set_data_length(static_cast<unsigned>(out.size()));
  if (dram_reads->transport_dbg(transaction) != out.size())
    throw InputError("a unit's model needs a memory that answers transport_dbg");
}

void Accelerator::join(Accelerator& above) {
  parts_->memory_agent.join(above.parts_->memory_agent);
}

AliasedMemory& Accelerator::staging_store() { return parts_->memory_agent.staging_store(); }

bool Accelerator::memory_busy() const { return parts_->memory_agent.busy(); }

L2Window Accelerator::l2_window(NodeId unit) const { return parts_->port_parts.l2_window(unit); }

UnitView Accelerator::view(NodeId unit) {
  const auto found = parts_->units.find(unit);
  return found != parts_->units.end() ? found->second->view() : UnitView{};
}

bool Accelerator::is_idle() {
  return at_rest() && blockages().empty() && parts_->memory_agent.is_idle() &&
         std::ranges::none_of(parts_->units,
                              [](const auto& each) { return each.second->timing().owes_words(); });
}

void Accelerator::persist(Archive& archive) {
  archive(parts_->dispatch_agent, parts_->memory_agent);
  for (const NodeId node : parts_->context.machine().map.units()) {
    parts_->port_parts.persist(archive, node);
    parts_->units.at(node)->timing().persist_with_port(archive);
    view(node).persist(archive);
  }
}

void Accelerator::persist_timing(Archive& archive) {
  parts_->memory_agent.persist_timing(archive);
  for (const auto& [node, unit] : parts_->units) unit->timing().persist_timing(archive);
  for (const auto& link : parts_->links) archive(link->jitter());
}

bool Accelerator::at_rest() const {
  return !memory_busy() && parts_->memory_agent.at_rest() && parts_->dispatch_agent.at_rest() &&
         parts_->port_parts.at_rest() &&
         std::ranges::all_of(parts_->routers,
                             [](const auto& each) { return each.second->at_rest(); }) &&
         std::ranges::all_of(parts_->units,
                             [](const auto& each) { return each.second->port.at_rest(); });
}

std::vector<Blockage> Accelerator::blockages() const {
  std::vector<Blockage> all;
  parts_->memory_agent.add_blockages(all);
  for (const auto& [node, unit] : parts_->units) {
    if (const auto blockage = unit->blockage()) all.push_back(*blockage);
  }
  parts_->port_parts.add_blockages(all);
  if (const auto blockage = parts_->dispatch_agent.blockage()) all.push_back(*blockage);
  return all;
}

void sc_trace(sc_core::sc_trace_file* file, const Accelerator& accelerator, const std::string& name,
              const SignalFilter& filter) {
  Accelerator::Parts& parts = *accelerator.parts_;
  parts.probes.push_back(
      std::make_unique<SignalProbe>(sc_core::sc_gen_unique_name("probe"), parts.context, filter));
  parts.probes.back()->add_to(file, name);
}

}  // namespace ktsim
