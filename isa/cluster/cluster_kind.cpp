// The record of a matmul cluster.
#include "isa/cluster/fast_cluster.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {

UnitKind cluster_kind() {
  InstructionSet instructions = InstructionSet::of<ClusterInstruction>();
  instructions.opcodes[static_cast<std::size_t>(ClusterOp::kGemm)].usual = encode(
      ClusterInstruction{.op = ClusterOp::kGemm, .anchor = ClusterInstruction::kNeutralAnchor});
  return {
      .token = "mat",
      .name = "cluster",
      .module = "cluster",
      .list = "clusters",
      .code = 'M' << 8 | 'G',
      .instructions = instructions,
      .banks =
          [](const Machine& machine) {
            // Seven bits an element, and eight for each block's scale.
            constexpr int kEntryBits = kEntryLanes * (7 * kBlockLength + 8);
            std::vector<BankShape> sides;
            for (const BankSide side : {BankSide::kA, BankSide::kB}) {
              sides.push_back({side, machine.l1_banks, machine.l1_bank_entries, sizeof(Entry),
                               kEntryBits, machine.l1_rams, machine.l1_interleave, machine.l1_ports,
                               machine.pumped ? 2 : 1});
            }
            return sides;
          },
      .fast = construct<FastCluster>,
      // It has one fault, and gives its count of instructions for the code.
      .fault_text =
          [](std::uint32_t /*code*/, std::string_view /*step*/) {
            return "an inbound burst named a missing buffer, or ran past its end";
          },
      .stores = fits_cluster,
      .acknowledges_refused_bursts = true,
      .drops_write_acks = true,
      .peak_macs = [](const Machine& machine) { return kMacsAnIssue * (machine.pumped ? 2 : 1); },
      .storage =
          [](const Machine& machine) {
            constexpr std::int64_t kSubTileBits = kLanes * 22;
            // The drain queue, and the two buffers of a burst.
            return StorageBits{
                machine.tile_capacity * kSubTileBits,
                (machine.drain_queue_depth + 2 * kBurstWords) * std::int64_t{8 * kWordBytes}};
          },
      .clock = Domain::kCluster,
      .l2_base = {0xF000'0000},
      .id = NodeKind::kCluster};
}

}  // namespace ktsim
