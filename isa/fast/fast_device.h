// The fast mode: the instruction set run in program order, with no time and no SystemC.
#pragma once

#include <array>
#include <bitset>
#include <deque>
#include <memory>

#include "isa/agent/device.h"
#include "isa/agent/dispatcher.h"
#include "isa/agent/memory_read.h"
#include "isa/fast/fast_agent.h"
#include "isa/unit/fast_unit.h"

namespace ktsim {

/// Kicks take effect in the order of their steps. Each unit runs until it has to wait, and bursts
/// and acknowledgements land at once.
class FastDevice final : public Device, private Fabric {
 public:
  explicit FastDevice(const Context& context);

  /// Links it to the mesh above it in the line. Call it from the first mesh up.
  void join(FastDevice& above);

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    agent_.memory_at(to).write(to, bytes);
  }
  void read_memory(Address from, std::span<std::byte> out) override {
    agent_.memory_at(from).read(from, out);
  }
  std::uint64_t read(Register offset) override;
  void write(Register offset, std::uint64_t value) override;

  bool await_dispatch() override {
    return !decode_register<ProgramStatus>(read(Register::kProgStat)).running;
  }
  /// A count that has gone past `count` will do: whether a host would see it depends on timing.
  bool await_signals(NodeId node, std::uint16_t count) override;

  [[nodiscard]] Cycle now() const override { return kNever; }
  void align() override { may_still_dispatch_ = false; }
  void settle() override { may_still_dispatch_ = false; }
  [[nodiscard]] std::vector<Blockage> blockages() const override;
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return units_[unit.packed()]->l2_window();
  }

  [[nodiscard]] UnitView view(NodeId unit) override { return units_[unit.packed()]->view(); }
  [[nodiscard]] Memories memories() override { return agent_.memories(); }
  [[nodiscard]] bool is_idle() override;
  void persist(Archive& archive) override;

 private:
  void send(const Flit& flit) override;
  void read(const Origin& origin, Address from, std::span<std::byte> out) override;
  void serve_memory(const Flit& flit, NodeId port);
  void serve_read(const MemoryRead& request);
  void run_woken();

  const Context& context_;
  FastAgent agent_;
  Dispatcher dispatcher_;
  /// A dispatch takes no time here, but the host has not looked whether it is over.
  bool may_still_dispatch_ = false;
  std::array<std::unique_ptr<FastUnit>, kMeshNodes> units_;
  std::array<NodeId, kMeshNodes> exits_;
  std::array<Address, kMeshNodes> write_cursors_;  ///< Where each sender's next data flit goes.
  std::bitset<kMeshNodes> open_writes_;
  /// All meshes share it.
  std::shared_ptr<std::deque<FastUnit*>> woken_ = std::make_shared<std::deque<FastUnit*>>();
};

}  // namespace ktsim
