// A cluster's instruction as text, and as tools see it.
#include "isa/cluster/instruction.h"

#include <array>

#include "isa/cluster/sweep.h"

namespace ktsim {

Forms ClusterInstruction::used_forms() const {
  switch (op) {
    case ClusterOp::kFill: return kFillForm;
    case ClusterOp::kGemm: return kGemmForm | (emit ? kTargetForm : 0);
    case ClusterOp::kDrain: return kDrainForm | kTargetForm;
  }
  return kAllForms;
}

InstructionTraits ClusterInstruction::traits() const {
  return {.reads_memory = op == ClusterOp::kFill,
          .macs = op == ClusterOp::kGemm ? std::int64_t{sub_tiles()} * blocks() * kMacsAnIssue : 0};
}

std::string to_string(const ClusterInstruction& instruction) {
  static constexpr std::array kNames{"OP_0", "FILL", "GEMM", "DRAIN"};
  const auto code = static_cast<std::size_t>(instruction.op);
  return (code < kNames.size() ? kNames[code] : "OP_" + std::to_string(code)) +
         fields_text(instruction, instruction.used_forms());
}

}  // namespace ktsim
