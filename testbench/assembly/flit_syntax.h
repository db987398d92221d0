// An instruction flit as a line of assembly, both ways.
#pragma once

#include "isa/machine/mesh_map.h"
#include "testbench/assembly/field_syntax.h"
#include "testbench/input/capture.h"

namespace ktsim::assembly {

/// What the sixteen opcodes of a kind of unit are called. All but a vector core count as clusters.
const std::vector<std::string>& flit_mnemonics(NodeKind unit);

/// Reads the fields that follow the mnemonic. `header` stands unless the line gives one.
Artifact::Slot read_flit(Reader& line, NodeKind unit, int opcode, std::uint32_t header);
/// Without its header. Bits that no field has are given as `rest`.
std::string flit_line(NodeKind unit, const Word& payload);

}  // namespace ktsim::assembly
