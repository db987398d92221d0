// The fast mode: the fast engine behind a dispatch agent that takes no time.
#pragma once

#include "isa/agent/device.h"
#include "isa/agent/dispatcher.h"
#include "isa/fast/fast_mesh.h"

namespace ktsim {

/// Kicks take effect in the order of their steps.
class FastDevice final : public Device, private FastMesh::Listener {
 public:
  explicit FastDevice(const Context& context);

  /// Links it to the mesh above it in the line.
  void join(FastDevice& above) { mesh_.join(above.mesh_); }

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    mesh_.agent().memory_at(to).write(to, bytes);
  }
  void read_memory(Address from, std::span<std::byte> out) override {
    mesh_.agent().memory_at(from).read(from, out);
  }
  void share_memory(Address to, std::span<const std::byte> bytes,
                    const std::shared_ptr<const void>& owner) override {
    memories()[is_staged(context_, to) ? 1 : 0]->share(to, bytes, owner);
  }
  std::uint64_t read(Register offset) override;
  void write(Register offset, std::uint64_t value) override;
  void stage(int slot, const FlitRegisters& values) override {
    dispatcher_.running() ? Device::stage(slot, values) : dispatcher_.stage(slot, values);
  }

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
    return mesh_.unit(unit).l2_window();
  }

  [[nodiscard]] UnitView view(NodeId unit) override { return mesh_.unit(unit).view(); }
  [[nodiscard]] Memories memories() override { return mesh_.agent().memories(); }
  [[nodiscard]] bool is_idle() override { return mesh_.is_idle() && !dispatcher_.blockage(); }
  void persist(Archive& archive) override;

 private:
  void receive(const Flit& flit) override { dispatcher_.receive(flit); }
  void raise(Interrupt cause) override { dispatcher_.raise(cause); }

  const Context& context_;
  Dispatcher dispatcher_;
  FastMesh mesh_;
  /// A dispatch takes no time here, but the host has not looked whether it is over.
  bool may_still_dispatch_ = false;
};

}  // namespace ktsim
