// The record of a vector core.
#include "isa/machine/unit_kind.h"
#include "isa/vector/fast_vector.h"

namespace ktsim {

UnitKind vector_core_kind() {
  return {.token = "vec",
          .name = "vector core",
          .module = "vector",
          .list = "cores",
          .code = 'V' << 8 | 'C',
          .instructions = InstructionSet::of<VectorCommand>(),
          .banks =
              [](const Machine& /*machine*/) {
                return std::vector{BankShape{.entries = kVectorL1Words}};
              },
          .fast = construct<FastVector>,
          .fault_text =
              [](std::uint32_t code, std::string_view step) {
                const auto fault = static_cast<VectorFault>(code);
                std::string text(describe(fault));
                return fault == VectorFault::kBadBurst ? text : text.append(", at ").append(step);
              },
          .stores = [](const BurstDescriptor& burst,
                       const Machine& /*machine*/) { return fits_vector_core(burst); },
          .runs_kernels = true,
          .clock = Domain::kVector,
          .l2_base = {0xF100'0000},
          .id = NodeKind::kVectorCore};
}

}  // namespace ktsim
