// Shows each mesh of a `TimedMachine` as a device.
#include "testbench/engine/timed_device.h"

#include "sc_models/accelerator_body.h"
#include "testbench/engine/timed_machine.h"

namespace ktsim {
namespace {

class TimedDevice final : public Device {
 public:
  TimedDevice(std::shared_ptr<TimedMachine> machine, const Context& context, std::size_t mesh)
      : machine_(std::move(machine)),
        context_(context),
        mesh_(mesh),
        accelerator_(machine_->accelerator(mesh).body()) {}

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    if (is_staged(context_, to)) return accelerator_.staging_store().write(to, bytes);
    machine_->access_dram(mesh_, tlm::TLM_WRITE_COMMAND, to, bytes);
  }
  void share_memory(Address to, std::span<const std::byte> bytes,
                    const std::shared_ptr<const void>& owner) override {
    memories()[is_staged(context_, to) ? 1 : 0]->share(to, bytes, owner);
  }
  void read_memory(Address from, std::span<std::byte> out) override {
    if (is_staged(context_, from)) return accelerator_.staging_store().read(from, out);
    machine_->access_dram(mesh_, tlm::TLM_READ_COMMAND, from, out);
  }

  std::uint64_t read(Register offset) override { return machine_->read(mesh_, offset); }
  void write(Register offset, std::uint64_t value) override {
    machine_->write(mesh_, offset, value);
  }

  bool await_dispatch() override {
    return poll(Register::kProgStat, ProgramStatus{.running = true}, ProgramStatus{});
  }
  bool await_signals(NodeId node, std::uint16_t count) override {
    return poll(node_status_register(node), NodeStatus{.count = 0xFFFF, .seen = true},
                NodeStatus{.count = count, .seen = true});
  }
  bool await_change(Register offset, std::uint64_t mask) override {
    return machine_->await_change(mesh_, offset, mask);
  }

  [[nodiscard]] Cycle now() const override {
    return machine_->timing() == Timing::kTimed ? machine_->now() : kNever;
  }
  void align() override { machine_->align(); }
  void settle() override { machine_->settle(); }

  [[nodiscard]] std::vector<Blockage> blockages() const override {
    return accelerator_.blockages();
  }
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return accelerator_.l2_window(unit);
  }
  [[nodiscard]] UnitView view(NodeId unit) override { return accelerator_.view(unit); }

  [[nodiscard]] bool is_idle() override { return machine_->is_idle(mesh_); }
  [[nodiscard]] Memories memories() override {
    return {&machine_->dram(mesh_), &accelerator_.staging_store()};
  }
  void persist(Archive& archive) override { accelerator_.persist(archive); }
  void persist_timing(Archive& archive) override { machine_->persist_timing(mesh_, archive); }

 private:
  /// The real host reads over and over. This one sleeps between changes.
  template <class Record>
  bool poll(Register offset, const Record& mask, const Record& wanted) {
    const std::uint64_t bits = encode(mask).limbs[0];
    while ((read(offset) & bits) != encode(wanted).limbs[0]) {
      if (!await_change(offset, bits)) return false;
    }
    return true;
  }

  std::shared_ptr<TimedMachine> machine_;
  const Context& context_;
  std::size_t mesh_;
  AcceleratorBody& accelerator_;
};

}  // namespace

std::vector<std::unique_ptr<Device>> devices_of(const std::shared_ptr<TimedMachine>& machine,
                                                std::span<Context* const> meshes) {
  std::vector<std::unique_ptr<Device>> devices(meshes.size());
  for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh)
    devices[mesh] = std::make_unique<TimedDevice>(machine, *meshes[mesh], mesh);
  return devices;
}

}  // namespace ktsim
