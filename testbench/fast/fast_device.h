// The fast mode: the instruction set run in program order, with no time and no SystemC.
#pragma once

#include <array>
#include <deque>
#include <memory>

#include "isa/agent/dispatcher.h"
#include "isa/agent/memory_read.h"
#include "testbench/fast/fast_unit.h"
#include "testbench/host/device.h"

namespace ktsim {

/// Kicks take effect in the order of their steps. Each unit runs until it has to wait, and bursts
/// and acknowledgements land at once.
class FastDevice final : public Device, private Fabric {
 public:
  explicit FastDevice(const Context& context);

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    memory_.write(to, bytes);
  }
  void read_memory(Address from, std::span<std::byte> out) override { memory_.read(from, out); }
  std::uint64_t read(Register offset) override { return dispatcher_.read(offset); }
  void write(Register offset, std::uint64_t value) override;

  bool await_dispatch() override { return !dispatcher_.running(); }
  /// A count that has gone past `count` will do: whether a host would see it depends on timing.
  bool await_signals(NodeId node, std::uint16_t count) override;

  [[nodiscard]] Cycle now() const override { return kNever; }
  void align() override {}
  void settle() override {}
  [[nodiscard]] std::vector<Blockage> blockages() const override;
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return units_[unit.packed()]->l2_window();
  }

 private:
  void send(const Flit& flit) override;
  void read(const Origin& origin, Address from, std::span<std::byte> out) override;
  void serve_memory(const Flit& flit, NodeId port);
  void serve_read(const MemoryRead& request);
  void run_woken();

  const Context& context_;
  SparseMemory memory_;
  Dispatcher dispatcher_;
  std::array<std::unique_ptr<FastUnit>, kMeshNodes> units_;
  std::array<NodeId, kMeshNodes> exits_;
  std::array<Address, kMeshNodes> write_cursors_;  ///< Where each sender's next data flit goes.
  std::deque<FastUnit*> woken_;
};

}  // namespace ktsim
