// An instruction flit as assembly. What its opcode means depends on the unit that takes it.
#pragma once

#include <string>

#include "isa/base/word.h"
#include "isa/machine/mesh_map.h"

namespace ktsim {

std::string instruction_text(NodeKind unit, const Word& payload);

/// As in `cluster (1,2)`.
std::string node_text(const MeshMap& map, NodeId node);
/// What follows that: ` of mesh 2`, or nothing for the first mesh.
std::string mesh_suffix(int mesh);

}  // namespace ktsim
