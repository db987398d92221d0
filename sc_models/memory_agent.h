// The memory agent: memory ports on the mesh, and one port to DRAM.
#pragma once

#include <vector>

#include "sc_models/core/memory_agent_timing.h"
#include "sc_models/dram_channel.h"
#include "sc_models/flit_module.h"

namespace ktsim {

class MemoryAgent final : public FlitModule, private DramChannels {
 public:
  DramChannel dram_reads;
  DramChannel dram_writes;

  MemoryAgent(const sc_core::sc_module_name& name, const Context& context);

  /// In the order of the map's memory ports.
  [[nodiscard]] FlitPort& port(std::size_t index) { return *ports_.at(index); }
  /// The dispatch agent reaches the mesh through these ports.
  [[nodiscard]] FlitPort& dispatch_port() { return *ports_.back(); }

  /// True while it has work that needs nothing more from the mesh.
  [[nodiscard]] bool busy() const { return timing_.busy(); }

 private:
  SC_HAS_PROCESS(MemoryAgent);

  std::vector<Wire*> add_ports(const MeshMap& map);
  void read(std::size_t requester, Address address, std::span<std::byte> into,
            Cycle cycle) override;
  void write(std::size_t requester, Address address, std::span<const std::byte> bytes,
             Cycle cycle) override;
  void send_waiting();

  sc_core::sc_event dram_released_;
  std::vector<FlitPort*> ports_;
  MemoryAgentTiming timing_;
};

}  // namespace ktsim
