// Times the host's accesses against the SystemC model.
#include "testbench/timed/timed_device.h"

#include "isa/base/error.h"
#include "sc_models/dram.h"
#include "testbench/timed/foreign_units.h"
#include "testbench/timed/host_bridge.h"
#include "testbench/timed/kernel_scope.h"

namespace ktsim {
namespace {

/// An access's address is taken in its cycle 0. Its data moves in the next.
constexpr Cycles kDataCycle = 1;
/// The host goes on after this long without a flit at any unit's port.
constexpr Cycles kQuietCycles = 256;

struct Platform {
  Platform(const Context& context, const std::vector<Seat>& seats)
      : accelerator("accelerator", context, seats),
        dram("dram", context.machine()),
        host("host", context, accelerator.status_changed()) {
    host.control.bind(accelerator.control);
    host.memory.bind(dram.host);
    accelerator.dram_reads.bind(dram.reads);
    accelerator.dram_writes.bind(dram.writes);
  }

  Accelerator accelerator;
  Dram dram;
  HostBridge host;
};

class TimedDevice final : public Device {
 public:
  TimedDevice(Context& context, const ForeignUnits* foreign)
      : access_cycles_(context.machine().host_access_cycles), foreign_(foreign) {
    const KernelScope::Active active(kernel_);
    blaming_foreign_units([&] {
      // If it fails it has to go while its kernel is still the active one.
      auto platform = std::make_unique<Platform>(
          context, foreign != nullptr ? foreign->seats() : std::vector<Seat>());
      // Sockets carry nothing until the kernel has elaborated them.
      platform->host.run_until(now_);
      platform_ = std::move(platform);
    });
    // Random stalls add up along a route, so then a flit on any link keeps the host waiting.
    const bool any_link = context.machine().shake_seed != 0;
    context.events().subscribe<FlitMoved>([last = last_flit_, any_link](const FlitMoved& event) {
      if (any_link || event.link.from.is_unit() || event.link.to.is_unit()) {
        *last = std::max(*last, event.cycle);
      }
    });
  }

  ~TimedDevice() override {
    const KernelScope::Active active(kernel_);
    platform_.reset();
  }

  void write_memory(Address to, std::span<const std::byte> bytes) override {
    with_host([&](HostBridge& host) { host.access_memory(tlm::TLM_WRITE_COMMAND, to, bytes); });
  }

  void read_memory(Address from, std::span<std::byte> out) override {
    with_host([&](HostBridge& host) { host.access_memory(tlm::TLM_READ_COMMAND, from, out); });
  }

  std::uint64_t read(Register offset) override {
    std::uint64_t value = 0;
    with_host([&](HostBridge& host) { value = host.read(offset, next_access() + kDataCycle); });
    return value;
  }

  void write(Register offset, std::uint64_t value) override {
    with_host([&](HostBridge& host) { host.write(offset, value, next_access() + kDataCycle); });
  }

  bool await_dispatch() override {
    return poll(Register::kProgStat, ProgramStatus{.running = true}, ProgramStatus{});
  }

  bool await_signals(NodeId node, std::uint16_t count) override {
    return poll(node_status_register(node), NodeStatus{.count = 0xFFFF, .seen = true},
                NodeStatus{.count = count, .seen = true});
  }

  bool await_change(Register offset, std::uint64_t mask) override {
    bool changed = false;
    with_host([&](HostBridge& host) {
      changed = host.sleep_on(offset, mask, [&] { return deadline(host.now()); });
      const Cycles behind = std::max<Cycles>(host.now() - (now_ + kDataCycle), 0);
      now_ = now_ + (behind + access_cycles_ - 1) / access_cycles_ * access_cycles_;
    });
    return changed;
  }

  [[nodiscard]] Cycle now() const override { return now_; }

  void align() override {
    constexpr Cycles kPeriod = kRouterPorts;
    now_ = now_ + (kPeriod - now_.count % kPeriod) % kPeriod;
    with_host([&](HostBridge& host) { host.run_until(now_); });
  }

  void settle() override {
    with_host([&](HostBridge& host) {
      Cycle quiet_from = now_;
      do {
        now_ = quiet_from + kQuietCycles;
        host.run_until(now_);
        quiet_from = platform_->accelerator.memory_busy() ? now_ : *last_flit_ + 1;
      } while (quiet_from + kQuietCycles > now_ && !foreign_failed());
    });
  }

  [[nodiscard]] std::vector<Blockage> blockages() const override {
    return platform_->accelerator.blockages();
  }
  [[nodiscard]] L2Window l2_window(NodeId unit) const override {
    return platform_->accelerator.l2_window(unit);
  }

 private:
  Cycle next_access() { return std::exchange(now_, now_ + access_cycles_); }

  [[nodiscard]] bool foreign_failed() const { return foreign_ != nullptr && foreign_->failed(); }

  /// A foreign unit's clock may never let the kernel run out of events, so silence has to do.
  [[nodiscard]] Cycle deadline(Cycle now) const {
    if (foreign_ == nullptr) return kNever;
    if (foreign_->failed()) return now;
    const Cycle silent_at = foreign_->silent_at();
    return platform_->accelerator.at_rest() ? silent_at : std::max(silent_at, now + kQuietCycles);
  }

  /// The real host reads over and over. This one sleeps between changes.
  template <class Record>
  bool poll(Register offset, const Record& mask, const Record& wanted) {
    const std::uint64_t bits = encode(mask).limbs[0];
    while ((read(offset) & bits) != encode(wanted).limbs[0]) {
      if (!await_change(offset, bits)) return false;
    }
    return true;
  }

  template <class Action>
  void with_host(Action action) {
    const KernelScope::Active active(kernel_);
    blaming_foreign_units([&] { action(platform_->host); });
  }

  /// The models alone never make SystemC report an error.
  template <class Action>
  void blaming_foreign_units(Action action) const {
    try {
      action();
    } catch (const sc_core::sc_report& report) {
      if (foreign_ == nullptr) throw;
      throw InputError(std::string("SystemC stops a mesh with a foreign unit: ") + report.what());
    }
  }

  Cycles access_cycles_;
  const ForeignUnits* foreign_;
  KernelScope kernel_;
  std::unique_ptr<Platform> platform_;
  Cycle now_{1};
  /// Shared with a subscriber, since the stream may outlive the device.
  std::shared_ptr<Cycle> last_flit_ = std::make_shared<Cycle>(kLongAgo);
};

}  // namespace

std::unique_ptr<Device> make_timed_device(Context& context, const ForeignUnits* foreign) {
  return std::make_unique<TimedDevice>(context, foreign);
}

}  // namespace ktsim
