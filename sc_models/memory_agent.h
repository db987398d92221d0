// The memory agent: memory ports on the mesh, one port to DRAM, and the links to other meshes.
#pragma once

#include <memory>
#include <vector>

#include "sc_models/core/memory_agent_timing.h"
#include "sc_models/dram_channel.h"
#include "sc_models/flit_module.h"

namespace ktsim {

class Archive;

class MemoryAgent final : public FlitModule, private DramChannels {
 public:
  DramChannel dram_reads;
  DramChannel dram_writes;

  /// It calls `changed` when a move ends or a doorbell is counted.
  MemoryAgent(const sc_core::sc_module_name& name, const Context& context,
              std::function<void(Interrupt)> changed);
  ~MemoryAgent() override;

  /// Binds the links between it and the next mesh up the line.
  void join(MemoryAgent& above);

  [[nodiscard]] std::uint64_t status(Register offset) {
    return timing_->status(offset, clock().now());
  }
  void command(Register offset, std::uint64_t value, const sc_core::sc_time& delay);
  [[nodiscard]] AliasedMemory& staging_store() { return timing_->dram_port().staging_store(); }

  /// In the order of the map's memory ports.
  [[nodiscard]] FlitPort& port(std::size_t index) { return *ports_.at(index); }
  /// The dispatch agent reaches the mesh through these ports.
  [[nodiscard]] FlitPort& dispatch_port() { return *ports_.back(); }

  /// True while it has work that needs nothing more from the mesh.
  [[nodiscard]] bool busy() const { return timing_->busy(); }
  void add_blockages(std::vector<Blockage>& all) const { timing_->add_blockages(all); }

  [[nodiscard]] bool is_idle() { return timing_->is_idle(clock().now()); }
  void persist(Archive& archive) { timing_->persist(archive); }
  void persist_timing(Archive& archive) { timing_->persist_timing(archive); }
  [[nodiscard]] std::vector<Turn*> turns() { return timing_->turns(); }

 private:
  SC_HAS_PROCESS(MemoryAgent);
  class Links;

  void renew() override;
  void read(std::size_t requester, Address address, std::span<std::byte> into,
            Cycle cycle) override;
  void write(std::size_t requester, Address address, std::span<const std::byte> bytes, Cycle cycle,
             Cycle sent) override;
  void send_waiting();
  void after_advance() override;

  const Context& context_;
  std::function<void(Interrupt)> changed_;
  std::vector<FlitPort*> ports_;
  std::unique_ptr<MemoryAgentTiming> timing_;
  std::unique_ptr<Links> links_;
};

}  // namespace ktsim
