// Kernel words as text.
#include "isa/vector/instruction.h"

#include <array>

namespace ktsim {
namespace {

template <class Enum, std::size_t Size>
std::string name_of(Enum value, const std::array<const char*, Size>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < Size ? names[index] : std::to_string(index);
}

}  // namespace

std::string to_string(VectorOp op) { return std::string(opcode_row(op).mnemonic); }

std::string to_string(Source source) {
  return name_of(source, std::array{"vector", "scalar", "chain", "constant"});
}

std::string to_string(DataType type) { return name_of(type, std::array{"0", "fp16", "fp32"}); }

std::string to_string(Reduction kind) { return std::string(reduction_row(kind).name); }

std::string to_string(Mode mode) { return name_of(mode, std::array{"FLAT", "D2", "D4", "TREE"}); }

std::string to_string(const VectorInstruction& instruction) {
  return to_string(instruction.op) + fields_text(instruction, instruction.form());
}

}  // namespace ktsim
