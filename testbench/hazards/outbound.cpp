// Works out an instruction's transfer from the flit that would open it.
#include "testbench/hazards/outbound.h"

#include "isa/agent/interlink.h"
#include "isa/machine/unit_kind.h"
#include "isa/mesh/topology.h"

namespace ktsim {

Outbound Outbound::opened_by(const Flit& descriptor, const Machine& machine, int words) {
  const MeshMap& map = machine.map;
  const Header& header = descriptor.header;
  const bool crosses = machine.meshes != 1 && ktsim::far_mesh(header) &&
                       map.kind(exit_node(map, header.dst)) == NodeKind::kMemoryPort;
  const NodeId addressed = crosses ? far_node(header) : header.dst;
  const MeshMap& there = crosses ? machine.map_of(ktsim::far_mesh(header).value_or(0)) : map;
  const NodeId receiver = exit_node(there, addressed);
  Outbound outbound{descriptor.origin, addressed, receiver, there.kind(receiver),
                    decode<BurstDescriptor>(descriptor.payload)};
  outbound.whole.len = words - 1;
  if (crosses) outbound.far_mesh = ktsim::far_mesh(header);
  return outbound;
}

bool Outbound::is_stored(const Machine& machine) const {
  if (!is_unit(receiver_kind)) return false;
  const UnitKind& kind = unit_kind(receiver_kind);
  return kind.stores && kind.stores(whole, machine);
}

bool Outbound::is_answered(const Machine& machine) const {
  return is_stored(machine) ||
         (is_unit(receiver_kind) && unit_kind(receiver_kind).acknowledges_refused_bursts);
}

}  // namespace ktsim
