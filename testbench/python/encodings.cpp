// Binds the tables against which `SimDevice` holds the compiler that is installed.
#include <pybind11/stl.h>

#include <map>
#include <string>
#include <vector>

#include "isa/cluster/instruction.h"
#include "isa/machine/instruction_set.h"
#include "isa/numerics/formats.h"
#include "isa/vector/command.h"
#include "isa/vector/opcodes.h"
#include "testbench/python/module.h"

namespace ktsim::python {
namespace {

/// For each mnemonic, its opcode's bits and then each field's, as little-endian words.
template <class Record>
std::map<std::string, std::map<std::string, py::bytes>> encodings_of() {
  std::map<std::string, std::map<std::string, py::bytes>> all;
  const InstructionSet set = InstructionSet::of<Record>();
  for (const InstructionSet::Opcode& opcode : set.opcodes) {
    if (!opcode.exists()) continue;
    for (const FieldLayout& field : set.fields) {
      Word bits;
      field.set(bits, ~std::uint64_t{0});
      if ((field.forms & opcode.form) != 0)
        all[opcode.mnemonic][field.name] =
            bytes_of((field.name.empty() ? opcode.usual : bits).bytes());
    }
  }
  return all;
}

}  // namespace

void bind_encodings(py::module_& module) {
  module.attr("entry_bytes") = kFp16EntryBytes;
  module.def("cluster_encodings", encodings_of<ClusterInstruction>)
      .def("vector_encodings", encodings_of<VectorCommand>)
      .def("kernel_opcodes", [] {
        std::vector<std::string_view> mnemonics(kVectorOpcodes.size());
        std::ranges::transform(kVectorOpcodes, mnemonics.begin(), &VectorOpcode::mnemonic);
        return mnemonics;
      });
}

}  // namespace ktsim::python
