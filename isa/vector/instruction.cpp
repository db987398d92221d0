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

std::string to_string(VectorOp op) {
  static constexpr std::array kNames{
      "VMOV",   "VNEG",     "VABS",  "VADD",   "VSUB",   "VMUL",   "VFMA",   "VFNMA",
      "VMAX",   "VMIN",     "VSEL",  "VCMPLT", "VCMPGT", "VCMPEQ", "VEXP2",  "VLOG2",
      "VINV",   "VRSQRT",   "VCVT",  "VRED",   "VLD",    "VST",    "VBCAST", "VSHUF",
      "VSETVL", "VSETMODE", "VSETI", "VLOOP",  "VBAR",   "VFILL",  "VDRAIN", "VHALT"};
  return name_of(op, kNames);
}

std::string to_string(Source source) {
  return name_of(source, std::array{"vector", "scalar", "chain", "constant"});
}

std::string to_string(DataType type) { return name_of(type, std::array{"0", "fp16", "fp32"}); }

std::string to_string(Reduction kind) {
  return name_of(kind, std::array{"SUM", "MAX", "MIN", "SUMSQ", "DOT", "EXPSUM", "ANY", "ALL"});
}

std::string to_string(Mode mode) { return name_of(mode, std::array{"FLAT", "D2", "D4", "TREE"}); }

std::string to_string(const VectorInstruction& instruction) {
  return to_string(instruction.op) + fields_text(instruction, instruction.form());
}

}  // namespace ktsim
