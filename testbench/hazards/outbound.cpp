// Works out an instruction's transfer from the flit that would open it.
#include "testbench/hazards/outbound.h"

#include "isa/agent/interlink.h"
#include "isa/cluster/receiver.h"
#include "isa/cluster/transfers.h"
#include "isa/vector/transfers.h"

namespace ktsim {
namespace {

Outbound opened_by(const Flit& descriptor, const Machine& machine, int words) {
  const MeshMap& map = machine.map;
  const Header& header = descriptor.header;
  const bool crosses = machine.meshes != 1 && far_mesh(header) &&
                       map.kind(exit_node(map, header.dst)) == NodeKind::kMemoryPort;
  const NodeId addressed = crosses ? far_node(header) : header.dst;
  const NodeId receiver = exit_node(map, addressed);
  Outbound outbound{descriptor.origin, addressed, receiver, map.kind(receiver),
                    decode<BurstDescriptor>(descriptor.payload)};
  outbound.whole.len = words - 1;
  if (crosses) outbound.far_mesh = far_mesh(header);
  return outbound;
}

}  // namespace

bool Outbound::is_stored(const Machine& machine) const {
  if (receiver_kind == NodeKind::kCluster) return fits_cluster(whole, machine);
  return receiver_kind == NodeKind::kVectorCore && fits_vector_core(whole);
}

bool writes_far_memory(const Machine& machine, const ClusterInstruction& instruction) {
  return machine.meshes != 1 && !instruction.dnode && instruction.dfin != NodeId{};
}

int words_drained(const Context& context, const ClusterInstruction& instruction) {
  if (instruction.op == ClusterOp::kDrain && !instruction.fuse) {
    return instruction.count() * (instruction.drains_raw() ? 2 : 1);
  }
  if (instruction.op != ClusterOp::kGemm) return 0;
  const Sweep sweep(context, instruction);
  return sweep.emits_words() ? sweep.sub_tiles() : 0;
}

std::optional<Outbound> outbound_of(const Context& context, const ClusterInstruction& instruction,
                                    const Origin& origin) {
  const int words = instruction.dnode ? words_drained(context, instruction) : 0;
  if (words == 0) return std::nullopt;
  Outbound outbound =
      opened_by(DrainTarget(instruction, origin, {}).descriptor(0, 1), context.machine(), words);
  outbound.bursts = (words + kBurstWords - 1) / kBurstWords;
  outbound.raw = instruction.op == ClusterOp::kDrain && instruction.drains_raw();
  return outbound;
}

std::optional<Outbound> outbound_of(const Context& context, const KernelStep& step,
                                    const VectorState& state) {
  const VectorInstruction& word = step.instruction;
  if (word.op != VectorOp::kDrain || !word.node || step.fault != VectorFault::kNone)
    return std::nullopt;
  const Descriptor& descriptor = state.descriptors[word.ad];
  return opened_by(PeerBurst(step.origin, word, descriptor).descriptor(), context.machine(),
                   static_cast<int>(descriptor.length()));
}

}  // namespace ktsim
