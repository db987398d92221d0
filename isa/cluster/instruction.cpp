// A cluster's instruction as text.
#include "isa/cluster/instruction.h"

namespace ktsim {

std::string to_string(const ClusterInstruction& instruction) {
  using I = ClusterInstruction;
  switch (instruction.op) {
    case ClusterOp::kFill: return "FILL" + fields_text(instruction, I::kFillForm);
    case ClusterOp::kGemm:
      return "GEMM" +
             fields_text(instruction, I::kGemmForm | (instruction.emit ? I::kTargetForm : 0));
    case ClusterOp::kDrain:
      return "DRAIN" + fields_text(instruction, I::kDrainForm | I::kTargetForm);
  }
  return "OP_" + std::to_string(static_cast<int>(instruction.op)) + fields_text(instruction);
}

}  // namespace ktsim
