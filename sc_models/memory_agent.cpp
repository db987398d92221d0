// Joins the memory agent's timing to the mesh and to DRAM.
#include "sc_models/memory_agent.h"

namespace ktsim {

MemoryAgent::MemoryAgent(const sc_core::sc_module_name& name, const Context& context)
    : FlitModule(name, context.machine()),
      dram_reads(
          "dram_reads", context.machine(), tlm::TLM_READ_COMMAND,
          [this](std::size_t requester, Cycle cycle) {
            timing_.dram_port().read_returned(requester, cycle);
            schedule();
          },
          dram_released_),
      dram_writes(
          "dram_writes", context.machine(), tlm::TLM_WRITE_COMMAND,
          [this](std::size_t requester, Cycle cycle) {
            timing_.dram_port().write_answered(requester, cycle);
            schedule();
          },
          dram_released_),
      timing_(context, add_ports(context.machine().map), *this) {
  drive(timing_);
  SC_METHOD(send_waiting);
  sensitive << dram_released_;
  dont_initialize();
}

std::vector<Wire*> MemoryAgent::add_ports(const MeshMap& map) {
  for (std::size_t index = 0; index < map.memory_ports().size(); ++index) {
    ports_.push_back(&add_port("port" + std::to_string(index), index));
  }
  ports_.push_back(&add_port("dispatch", ports_.size()));
  return {ports_.begin(), ports_.end()};
}

void MemoryAgent::read(std::size_t requester, Address address, std::span<std::byte> into,
                       Cycle cycle) {
  dram_reads.request(requester, address, into, cycle);
}

void MemoryAgent::write(std::size_t requester, Address address, std::span<const std::byte> bytes,
                        Cycle cycle) {
  dram_writes.request(requester, address, bytes, cycle);
}

void MemoryAgent::send_waiting() {
  dram_reads.send_waiting();
  dram_writes.send_waiting();
}

}  // namespace ktsim
