// Picks the decoder by the kind of unit.
#include "isa/machine/instruction_text.h"

#include "isa/cluster/instruction.h"
#include "isa/vector/command.h"

namespace ktsim {

std::string instruction_text(NodeKind unit, const Word& payload) {
  return unit == NodeKind::kCluster ? to_string(decode<ClusterInstruction>(payload))
                                    : to_string(decode<VectorCommand>(payload));
}

std::string node_text(const MeshMap& map, NodeId node) {
  return std::string(to_string(map.kind(node))) + " " + to_string(node);
}

}  // namespace ktsim
