// Turns the mesh's observations into changes of signals.
#include "sc_models/signals/mesh_signals.h"

#include <fmt/format.h>

#include "isa/mesh/topology.h"
#include "sc_models/core/module_names.h"

namespace ktsim {
namespace {

using enum SignalGroup;
using Queue = QueueChanged::Queue;

constexpr int kHeaderBits = 32;
constexpr int kPayloadBits = 8 * kWordBytes;
constexpr int kCountBits = 16;

std::string scope_of(const LinkEnd& end, const MeshMap& map) {
  if (end.kind != NodeKind::kMemoryPort) return module_name(end);
  const std::vector<NodeId>& ports = map.memory_ports();
  return fmt::format("memory_agent.port{}", std::ranges::find(ports, end.at) - ports.begin());
}

/// The RTL's name for the port, as in `noc` of `noc_in_valid`.
std::string_view port_name(const LinkEnd& end) {
  return end.is_router ? to_string(end.port) : end.is_unit() ? "noc" : "mem";
}

}  // namespace

MeshSignals::MeshSignals(const Context& context, const SignalFilter& filter,
                         SignalSchedule& schedule)
    : clocks_(context.clocks()),
      schedule_(schedule),
      payloads_(filter.has(kPayloads)),
      queues_(256 * kQueueKinds, SignalId::kNone) {
  const MeshMap& map = context.machine().map;
  for (const Link& link : mesh_links(map)) {
    declare_link(link, map, filter);
    declare_queues(link.to, map, filter);
  }
  const Declarer dram{schedule, filter, "memory_agent.dram"};
  for (std::size_t write = 0; write < dram_.size(); ++write) {
    const std::string prefix = write != 0 ? "wr_" : "rd_";
    dram_[write] = {dram(kMemory, prefix + "valid"), dram(kMemory, prefix + "addr", 40),
                    dram(kMemory, prefix + "bytes", kCountBits)};
  }
  const Declarer agent{schedule, filter, "dispatch_agent"};
  counters_ = {agent(kDispatch, "prog_run"), agent(kDispatch, "prog_left", kCountBits),
               agent(kDispatch, "prog_credit", kCountBits),
               agent(kDispatch, "sig_done_count", kCountBits)};
  starved_ = agent(kDispatch, "starved");
  const Declarer mover{schedule, filter, "memory_agent.mover"};
  mover_busy_ = mover(kMemory, "busy");
  mover_mode_ = mover(kMemory, "mode", SignalSpec::kText);
  for (std::size_t up = 0; up < interlink_.size(); ++up) {
    const Declarer link{schedule, filter,
                        up != 0 ? "memory_agent.link_up" : "memory_agent.link_down",
                        context.machine().meshes != 1};
    interlink_[up] = {link(kLinks, "valid"), link(kLinks, "kind", SignalSpec::kText),
                      link(kLinks, "to_mesh", 2)};
  }
  context.events().attach_unconverted<PacketSent>(*this);
  context.events()
      .attach<MoverChanged, FlitOffered, FlitMoved, QueueChanged, MemoryAccessed, DispatchCounters,
              CreditChanged>(*this);
}

void MeshSignals::declare_link(const Link& link, const MeshMap& map, const SignalFilter& filter) {
  Wires& wires = links_.emplace_back();
  if (!filter.has(kLinks) || !filter.has(link)) return;
  const auto declare = [&](std::string_view wire, int bits, int low_bit) {
    SignalSpec spec{{}, bits, low_bit};
    for (const auto& [end, way] : {std::pair(link.from, "out"), std::pair(link.to, "in")}) {
      if (filter.has(end.at)) {
        spec.names.push_back(
            {scope_of(end, map), fmt::format("{}_{}_{}", port_name(end), way, wire)});
      }
    }
    return schedule_.declare(spec);
  };
  wires.valid = declare("valid", 1, 0);
  wires.busy = declare("busy", 1, 0);
  wires.data = payloads_ ? declare("data", kHeaderBits + kPayloadBits, 0)
                         : declare("data", kHeaderBits, kPayloadBits);
}

void MeshSignals::declare_queues(const LinkEnd& end, const MeshMap& map,
                                 const SignalFilter& filter) {
  const Declarer module{schedule_, filter, scope_of(end, map), filter.has(end.at)};
  const auto declare = [&](Queue queue, std::string_view name) {
    queues_[end.at.packed() * kQueueKinds + static_cast<std::size_t>(queue)] =
        module(SignalGroup::kQueues, fmt::format("{}_level", name), 32);
  };
  if (end.is_router) {
    declare(static_cast<Queue>(end.port), to_string(end.port));
  } else if (end.is_unit()) {
    declare(Queue::kInstructions, "inst");
    declare(Queue::kReceived, "recv");
  } else {
    declare(Queue::kReads, "rq");
    declare(Queue::kWrites, "wq");
  }
}

void MeshSignals::on(const FlitOffered& event) {
  const Wires& wires = links_[event.link.index];
  schedule_.add(wires.valid, event.cycle, 1);
  schedule_.add(wires.busy, event.cycle, 1);
  if (!payloads_) {
    schedule_.set(wires.data, event.cycle, event.flit.header.packed());
  } else if (wires.data != SignalId::kNone) {
    std::string digits;
    append_binary(digits, event.flit.header.packed(), kHeaderBits);
    append_binary(digits, event.flit.payload);
    schedule_.set(wires.data, event.cycle, std::move(digits));
  }
}

void MeshSignals::on(const FlitMoved& event) {
  const Wires& wires = links_[event.link.index];
  schedule_.add(wires.busy, event.cycle, -1);
  schedule_.add(wires.valid, event.cycle + 1, -1);
}

void MeshSignals::on(const QueueChanged& event) {
  schedule_.add(queues_[event.node.packed() * kQueueKinds + static_cast<std::size_t>(event.queue)],
                event.cycle, event.change);
}

void MeshSignals::on(const MemoryAccessed& event) {
  const Channel& channel = dram_[event.write ? 1 : 0];
  schedule_.pulse(channel.valid, event.cycle);
  schedule_.set(channel.address, event.cycle, event.address.value);
  schedule_.set(channel.bytes, event.cycle, event.bytes);
}

void MeshSignals::on(const MoverChanged& event) {
  schedule_.set(mover_busy_, event.cycle, event.busy ? 1 : 0);
  schedule_.set(mover_mode_, event.cycle, std::string(event.busy ? event.mode : "-"));
}

void MeshSignals::on(const PacketSent& event) {
  const Interlink& link = interlink_[event.up ? 1 : 0];
  const Cycle first = clocks_.in_mesh(event.clock, event.cycle);
  schedule_.add(link.valid, first, 1);
  schedule_.add(link.valid,
                clocks_.not_before(event.clock, event.cycle + event.beats, Domain::kMesh), -1);
  schedule_.set(link.kind, first, std::string(event.kind));
  schedule_.set(link.to, first, static_cast<std::uint64_t>(event.to));
}

void MeshSignals::on(const DispatchCounters& event) {
  const std::array now{event.running ? 1 : 0, event.flits_left, event.credit, event.signals};
  for (std::size_t index = 0; index < now.size(); ++index) {
    if (now[index] != last_counters_[index])
      schedule_.set(counters_[index], event.cycle, static_cast<std::uint64_t>(now[index]));
  }
  last_counters_ = now;
}

}  // namespace ktsim
