// Adds up each part's RAMs, FIFOs and port registers.
#include "testbench/sweep/storage.h"

#include <bit>

#include "isa/agent/address_map.h"
#include "isa/agent/registers.h"
#include "isa/mesh/l2_window.h"
#include "isa/mesh/topology.h"
#include "sc_models/core/read_buffers.h"

namespace ktsim {
namespace {

constexpr std::int64_t kBitsAWord = 8 * kWordBytes;
constexpr std::int64_t kBitsAFlit = kBitsAWord + 32;
/// Of DRAM's channels for read data and for write data, in beats.
constexpr std::int64_t kDataFifoDepth = 64;

void add_unit(StorageBits& bits, const Machine& machine, const UnitKind& kind) {
  for (const BankShape& side : kind.banks(machine)) {
    bits.ram += std::int64_t{side.banks} * side.entries * side.entry_bits;
    const auto address_bits =
        static_cast<int>(std::bit_width(static_cast<unsigned>(side.depth() - 1)));
    const std::int64_t ports = side.ports == RamPorts::kSingle ? 1 : 2;
    bits.queues += ports * side.rams * (side.entry_bits + address_bits);
  }
  const StorageBits own = kind.storage ? kind.storage(machine) : StorageBits{};
  bits.ram += own.ram + (machine.unit_l2 ? std::int64_t{8 * kL2Bytes} : 0);
  bits.queues +=
      own.queues + kBitsAFlit * (machine.instruction_queue_depth + machine.receive_queue_depth +
                                 machine.signal_queue_depth +
                                 (machine.unit_crossings ? 2 * machine.crossing_depth : 0));
}

void add_agents(StorageBits& bits, const Machine& machine, std::int64_t ports) {
  const std::int64_t read_words = machine.outstanding_reads == 1
                                      ? ReadBuffers::kRegisters
                                      : machine.outstanding_reads * kBurstWords;
  const std::int64_t port_flits =
      std::int64_t{2} *
      (machine.memory_queue_depth + (machine.agent_crossings ? machine.crossing_depth : 0));
  bits.queues +=
      ports * (port_flits * kBitsAFlit +
               (std::int64_t{machine.write_slots} * kBurstWords + read_words) * kBitsAWord);
  bits.queues += 2 * kBitsAFlit * machine.dispatch_queue_depth +
                 2 * kDataFifoDepth * 8 * machine.dram_bytes_per_cycle;
  bits.ram +=
      kStagingSlots * kBitsAFlit + (machine.agent_l2 ? std::int64_t{8 * kStagingStoreBytes} : 0);
}

}  // namespace

StorageBits storage_of(const Machine& machine) {
  StorageBits bits;
  for (int mesh = 0; mesh < machine.meshes; ++mesh) {
    const MeshMap& map = machine.map_of(mesh);
    for (const NodeId node : map.units()) add_unit(bits, machine, unit_kind(map.kind(node)));
    for (const Link& link : mesh_links(map))
      bits.queues += link.to.is_router ? kBitsAFlit * machine.router_queue_depth : 0;
    add_agents(bits, machine, std::ssize(map.memory_ports()));
  }
  return bits;
}

}  // namespace ktsim
