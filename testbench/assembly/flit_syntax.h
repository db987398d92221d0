// An instruction flit as a line of assembly, both ways.
#pragma once

#include "isa/machine/instruction_set.h"
#include "isa/machine/mesh_map.h"
#include "testbench/assembly/field_syntax.h"
#include "testbench/input/capture.h"

namespace ktsim::assembly {

/// Reads the fields that follow the mnemonic. `header` stands unless the line gives one.
Artifact::Slot read_flit(Reader& line, const InstructionSet& set,
                         const InstructionSet::Opcode& opcode, std::uint32_t header);
/// Without its header. Bits that no field has are given as `rest`.
std::string flit_line(const InstructionSet& set, const Word& payload);

}  // namespace ktsim::assembly
