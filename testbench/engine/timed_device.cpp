// Times the host's accesses against the SystemC model.
#include "testbench/engine/timed_device.h"

#include <algorithm>
#include <deque>
#include <new>
#include <string>

#include "isa/agent/clock_dividers.h"
#include "isa/agent/interlink.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "sc_models/escaped_exception.h"
#include "testbench/engine/foreign_units.h"
#include "testbench/engine/host_bridge.h"
#include "testbench/engine/kernel_scope.h"

namespace ktsim {
namespace {

/// An access's address is taken in its cycle 0. Its data moves in the next.
constexpr Cycles kDataCycle = 1;
/// The host goes on after this long without a flit at any unit's port.
constexpr Cycles kQuietCycles = 256;

struct Platform {
  struct Mesh {
    Mesh(const Context& context, const std::string& suffix, const std::vector<Seat>& seats,
         const MakeBank& banks)
        : accelerator(("accelerator" + suffix).c_str(), context, seats, banks),
          dram(("dram" + suffix).c_str(), context.machine(), Clock(context, Domain::kDram)) {
      accelerator.dram_reads.bind(dram.reads);
      accelerator.dram_writes.bind(dram.writes);
    }

    Accelerator accelerator;
    Dram dram;
  };

  Platform(std::span<Context* const> contexts, const std::vector<Seat>& seats,
           const MakeBank& banks) {
    std::vector<HostBridge::Mesh> targets;
    for (const Context* context : contexts) {
      Mesh& mesh = meshes.emplace_back(
          *context, meshes.empty() ? "" : std::to_string(meshes.size()), seats, banks);
      targets.push_back({*context, mesh.accelerator, mesh.dram});
    }
    for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh) {
      if (const auto above = neighbour(*contexts[mesh], LinkSide::kUp))
        meshes[mesh].accelerator.join(meshes[*above].accelerator);
    }
    host.emplace("host", targets);
  }

  [[nodiscard]] bool memory_busy() const {
    return std::ranges::any_of(meshes,
                               [](const Mesh& mesh) { return mesh.accelerator.memory_busy(); });
  }

  std::deque<Mesh> meshes;
  std::optional<HostBridge> host;
};

/// What the devices of a machine share: the kernel, and the host's time, which is the agent's.
class TimedMachine {
 public:
  TimedMachine(std::span<Context* const> meshes, const ForeignUnits* foreign, const MakeBank& banks)
      : contexts_(meshes.begin(), meshes.end()),
        clocks_(meshes.front()->clocks()),
        access_cycles_(meshes.front()->machine().host_access_cycles),
        foreign_(foreign) {
    const KernelScope::Active active(kernel_);
    blaming_foreign_units([&] {
      // If it fails it has to go while its kernel is still the active one.
      auto platform = std::make_unique<Platform>(
          meshes, foreign != nullptr ? foreign->seats() : std::vector<Seat>(), banks);
      // Sockets carry nothing until the kernel has elaborated them.
      platform->host->run_until(now_);
      platform_ = std::move(platform);
    });
    // Random stalls add up along a route, and a short crossing can hold flits back long after
    // their units have sent them. Then a flit on any link keeps the host waiting.
    const Machine& machine = meshes.front()->machine();
    const bool any_link = machine.shake_seed != 0 || machine.agent_crossings;
    for (const Context* context : meshes) {
      context->events().subscribe<FlitMoved>([last = last_flit_, any_link](const FlitMoved& event) {
        if (any_link || event.link.from.is_unit() || event.link.to.is_unit()) {
          *last = std::max(*last, event.cycle);
        }
      });
    }
  }

  ~TimedMachine() {
    const KernelScope::Active active(kernel_);
    platform_.reset();
  }

  [[nodiscard]] Accelerator& accelerator(std::size_t mesh) const {
    return platform_->meshes[mesh].accelerator;
  }

  void access_dram(std::size_t mesh, tlm::tlm_command command, Address address,
                   std::span<const std::byte> bytes) {
    with_host([&](HostBridge& host) { host.access_memory(mesh, command, address, bytes); });
  }

  std::uint64_t read(std::size_t mesh, Register offset) {
    std::uint64_t value = 0;
    with_host(
        [&](HostBridge& host) { value = host.read(mesh, offset, next_access() + kDataCycle); });
    return value;
  }

  void write(std::size_t mesh, Register offset, std::uint64_t value) {
    if (offset == Register::kClockDividers) return change_rates(value);
    with_host(
        [&](HostBridge& host) { host.write(mesh, offset, value, next_access() + kDataCycle); });
  }

  bool await_change(std::size_t mesh, Register offset, std::uint64_t mask) {
    bool changed = false;
    with_host([&](HostBridge& host) {
      changed = host.sleep_on(mesh, offset, mask, [&] { return deadline(host.now()); });
      const Cycles behind = std::max<Cycles>(host.now() - (now_ + kDataCycle), 0);
      now_ = now_ + (behind + access_cycles_ - 1) / access_cycles_ * access_cycles_;
    });
    return changed;
  }

  [[nodiscard]] Cycle now() const { return to_mesh(now_); }

  void align() {
    now_ = from_mesh(clocks_.next_together(now(), kRouterPorts));
    with_host([&](HostBridge& host) { host.run_until(now_); });
  }

  void idle_until(Cycle cycle) {
    now_ = std::max(now_, from_mesh(cycle));
    with_host([&](HostBridge& host) { host.run_until(from_mesh(cycle)); });
  }

  [[nodiscard]] bool at_rest() const {
    const KernelScope::Active active(kernel_);
    return !sc_core::sc_pending_activity();
  }

  [[nodiscard]] bool is_idle(std::size_t mesh) {
    bool idle = false;
    with_host([&](HostBridge& host) {
      host.run_until(now_);
      idle = accelerator(mesh).is_idle();
    });
    return idle && at_rest();
  }

  [[nodiscard]] AliasedMemory& dram(std::size_t mesh) {
    return platform_->meshes[mesh].dram.memory();
  }

  void persist_timing(std::size_t mesh, Archive& archive) {
    if (mesh == 0) with_host([&](HostBridge& host) { archive(host, now_, *last_flit_); });
    accelerator(mesh).persist_timing(archive);
    platform_->meshes[mesh].dram.persist_timing(archive);
  }

  void settle() {
    with_host([&](HostBridge& host) {
      Cycle quiet_from = now();
      do {
        now_ = from_mesh(quiet_from + kQuietCycles);
        host.run_until(now_);
        quiet_from = platform_->memory_busy() ? now() : *last_flit_ + 1;
      } while (quiet_from + kQuietCycles > now() && !foreign_failed());
    });
  }

 private:
  [[nodiscard]] Cycle to_mesh(Cycle cycle) const {
    return clocks_.not_before(Domain::kAgent, cycle, Domain::kMesh);
  }
  [[nodiscard]] Cycle from_mesh(Cycle cycle) const {
    return clocks_.not_before(Domain::kMesh, cycle, Domain::kAgent);
  }
  /// The host has let the machine settle.
  void change_rates(std::uint64_t dividers) {
    align();
    const Rates rates = rates_after(contexts_.front()->machine(), dividers);
    const Cycle cycle = now();
    with_host([&](HostBridge& /*host*/) {
      for (const Context* context : contexts_)
        context->shared_clocks()->change(rates, cycle, sc_core::sc_time_stamp().value());
    });
  }
  Cycle next_access() { return std::exchange(now_, now_ + access_cycles_); }

  [[nodiscard]] bool foreign_failed() const { return foreign_ != nullptr && foreign_->failed(); }

  /// A foreign unit's clock may never let the kernel run out of events, so silence has to do.
  [[nodiscard]] Cycle deadline(Cycle now) const {
    if (foreign_ == nullptr) return kNever;
    if (foreign_->failed()) return now;
    const Cycle silent_at = from_mesh(foreign_->silent_at());
    return accelerator(0).at_rest() ? silent_at : std::max(silent_at, now + kQuietCycles);
  }

  template <class Action>
  void with_host(Action action) {
    if (failed_)
      throw InputError("the machine cannot go on after its earlier error: make a new one");
    const KernelScope::Active active(kernel_);
    blaming_foreign_units([&] { action(*platform_->host); });
  }

  /// SystemC cannot go on after an exception. The models alone throw only if they run out of
  /// memory.
  template <class Action>
  void blaming_foreign_units(Action action) {
    escaped_exception = nullptr;
    try {
      action();
    } catch (const sc_core::sc_report& report) {
      failed_ = true;
      try {
        if (escaped_exception) std::rethrow_exception(std::exchange(escaped_exception, nullptr));
        throw;
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const InputError&) {
        throw;
      } catch (...) {
        if (foreign_ == nullptr) throw;
        throw InputError(std::string("SystemC stops a mesh with a foreign unit: ") + report.what());
      }
    }
  }

  std::vector<const Context*> contexts_;
  const Clocks& clocks_;
  Cycles access_cycles_;
  const ForeignUnits* foreign_;
  KernelScope kernel_;
  std::unique_ptr<Platform> platform_;
  Cycle now_{1};
  bool failed_ = false;
  /// Shared with a subscriber, since the stream may outlive the machine.
  std::shared_ptr<Cycle> last_flit_ = std::make_shared<Cycle>(kLongAgo);
};

class TimedDevice final : public Device {
 public:
  TimedDevice(std::shared_ptr<TimedMachine> machine, const Context& context, std::size_t mesh)
      : machine_(std::move(machine)),
        context_(context),
        mesh_(mesh),
        accelerator_(machine_->accelerator(mesh)) {}

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    if (is_staged(context_, to)) return accelerator_.staging_store().write(to, bytes);
    machine_->access_dram(mesh_, tlm::TLM_WRITE_COMMAND, to, bytes);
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

  [[nodiscard]] Cycle now() const override { return machine_->now(); }
  void align() override { machine_->align(); }
  void settle() override { machine_->settle(); }
  void idle_until(Cycle cycle) override { machine_->idle_until(cycle); }
  [[nodiscard]] bool at_rest() const override { return machine_->at_rest(); }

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
  Accelerator& accelerator_;
};

}  // namespace

std::vector<std::unique_ptr<Device>> make_timed_devices(std::span<Context* const> meshes,
                                                        const ForeignUnits* foreign,
                                                        const MakeBank& banks) {
  const auto machine = std::make_shared<TimedMachine>(meshes, foreign, banks);
  std::vector<std::unique_ptr<Device>> devices(meshes.size());
  for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh)
    devices[mesh] = std::make_unique<TimedDevice>(machine, *meshes[mesh], mesh);
  return devices;
}

}  // namespace ktsim
