// Picks the decoder by the kind of unit.
#include "isa/machine/instruction_text.h"

#include "isa/machine/unit_kind.h"

namespace ktsim {

std::string instruction_text(NodeKind unit, const Word& payload) {
  return instruction_set(unit).text(payload);
}

std::string node_text(const MeshMap& map, NodeId node) {
  return std::string(to_string(map.kind(node))) + " " + to_string(node);
}

std::string mesh_suffix(int mesh) { return mesh == 0 ? "" : " of mesh " + std::to_string(mesh); }

}  // namespace ktsim
