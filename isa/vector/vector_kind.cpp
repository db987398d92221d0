// The record of a vector core.
#include <bit>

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
              [](const Machine& machine) {
                return std::vector{BankShape{.entries = kVectorL1Words,
                                             .rams = machine.vector_l1_rams,
                                             .interleave = machine.vector_l1_interleave,
                                             .ports = machine.vector_l1_ports}};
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
          .storage =
              [](const Machine& machine) {
                constexpr std::int64_t kRegisterBits = kRegisterChunks * kChunkLanes * 24;
                // For each tag, a count of the words of its burst that have come.
                const auto count_bits =
                    std::bit_width(static_cast<unsigned>(machine.vector_burst_words - 1));
                return StorageBits{
                    kVectorRegisters * kRegisterBits + std::int64_t{kKernelWords} * 32,
                    std::int64_t{256} * static_cast<int>(count_bits)};
              },
          .clock = Domain::kVector,
          .l2_base = {0xF100'0000},
          .id = NodeKind::kVectorCore};
}

}  // namespace ktsim
