// Times the host's accesses against the SystemC model.
#include "testbench/engine/timed_machine.h"

#include <algorithm>
#include <deque>
#include <new>
#include <string>

#include "isa/agent/clock_dividers.h"
#include "isa/agent/interlink.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "sc_models/accelerator_body.h"
#include "sc_models/escaped_exception.h"
#include "testbench/engine/foreign_units.h"

namespace ktsim {
namespace {

/// An access's address is taken in its cycle 0. Its data moves in the next.
constexpr Cycles kDataCycle = 1;
/// While the control core computes, the host looks up this often.
constexpr Cycles kPollCycles = 1 << 16;

}  // namespace

struct TimedMachine::Platform {
  struct Mesh {
    Mesh(const Context& context, const std::string& suffix, const Options& options)
        : accelerator(make_accelerator(("accelerator" + suffix).c_str(), context, options)),
          dram(("dram" + suffix).c_str(), context.machine(), Clock(context, Domain::kDram)) {
      accelerator.dram_reads.bind(dram.reads);
      accelerator.dram_writes.bind(dram.writes);
      accelerator.body().drop_estimate();
    }

    Accelerator accelerator;
    Dram dram;
  };

  static Accelerator make_accelerator(const char* name, const Context& context,
                                      const Options& options) {
    if (options.timing == Timing::kFast) return {name, context, Timing::kFast};
    return {name, context,
            options.foreign != nullptr ? options.foreign->seats() : std::vector<Seat>(),
            options.banks};
  }

  Platform(std::span<Context* const> contexts, const Options& options) {
    if (options.foreign == nullptr && !options.banks && !options.has_core) calendar.emplace();
    std::vector<HostBridge::Mesh> targets;
    for (const Context* context : contexts) {
      Mesh& mesh = meshes.emplace_back(
          *context, meshes.empty() ? "" : std::to_string(meshes.size()), options);
      targets.push_back({*context, mesh.accelerator, mesh.dram});
    }
    for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh) {
      if (const auto above = neighbour(*contexts[mesh], LinkSide::kUp))
        meshes[mesh].accelerator.join(meshes[*above].accelerator);
    }
    host.emplace("host", targets, options.timing);
    if (options.has_core) gate.emplace("gate", targets, *host);
  }

  [[nodiscard]] bool memory_busy() const {
    return std::ranges::any_of(meshes,
                               [](const Mesh& mesh) { return mesh.accelerator.memory_busy(); });
  }

  std::optional<Calendar> calendar;
  std::deque<Mesh> meshes;
  std::optional<HostBridge> host;
  std::optional<CoreGate> gate;
};

template <class Action>
void TimedMachine::with_host(Action action) {
  if (failed_) throw InputError("the machine cannot go on after its earlier error: make a new one");
  const KernelScope::Active active(kernel_);
  blaming_foreign_units([&] { action(*platform_->host); });
}

template <class Action>
void TimedMachine::blaming_foreign_units(Action action) {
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

TimedMachine::TimedMachine(std::span<Context* const> meshes, const Options& options)
    : contexts_(meshes.begin(), meshes.end()),
      clocks_(meshes.front()->clocks()),
      access_cycles_(meshes.front()->machine().host_access_cycles),
      foreign_(options.foreign),
      timing_(options.timing) {
  const KernelScope::Active active(kernel_);
  blaming_foreign_units([&] {
    // If it fails it has to go while its kernel is still the active one.
    auto platform = std::make_unique<Platform>(meshes, options);
    // Sockets carry nothing until the kernel has elaborated them. The core starts in cycle 0.
    options.has_core ? sc_core::sc_start(sc_core::SC_ZERO_TIME) : platform->host->run_until(now_);
    platform_ = std::move(platform);
  });
  // Random stalls add up along a route, and a short crossing can hold flits back long after
  // their units have sent them. Then a flit on any link keeps the host waiting.
  const Machine& machine = meshes.front()->machine();
  const bool any_link = machine.shake_seed != 0 || machine.agent_crossings;
  for (const Context* context : meshes) {
    context->events().subscribe<RunMoved>([last = last_flit_, any_link](const RunMoved& event) {
      if (any_link || event.link.from.is_unit() || event.link.to.is_unit()) {
        *last = std::max(*last, event.last_cycle());
      }
    });
  }
}

TimedMachine::~TimedMachine() {
  const KernelScope::Active active(kernel_);
  platform_.reset();
}

Accelerator& TimedMachine::accelerator(std::size_t mesh) const {
  return platform_->meshes[mesh].accelerator;
}

AliasedMemory& TimedMachine::dram(std::size_t mesh) {
  return platform_->meshes[mesh].dram.memory();
}

void TimedMachine::access_dram(std::size_t mesh, tlm::tlm_command command, Address address,
                               std::span<const std::byte> bytes) {
  with_host([&](HostBridge& host) { host.access_memory(mesh, command, address, bytes); });
}

std::uint64_t TimedMachine::read(std::size_t mesh, Register offset) {
  std::uint64_t value = 0;
  with_host([&](HostBridge& host) { value = host.read(mesh, offset, next_access() + kDataCycle); });
  return value;
}

void TimedMachine::write(std::size_t mesh, Register offset, std::uint64_t value) {
  if (offset == Register::kClockDividers) return change_rates(value);
  with_host([&](HostBridge& host) { host.write(mesh, offset, value, next_access() + kDataCycle); });
}

bool TimedMachine::await_change(std::size_t mesh, Register offset, std::uint64_t mask) {
  bool changed = false;
  with_host([&](HostBridge& host) {
    changed = host.sleep_on(mesh, offset, mask, [&] { return deadline(host.now()); });
    const Cycles behind = std::max<Cycles>(host.now() - (now_ + kDataCycle), 0);
    now_ = now_ + (behind + access_cycles_ - 1) / access_cycles_ * access_cycles_;
  });
  return changed;
}

void TimedMachine::align() {
  now_ = from_mesh(clocks_.next_together(now(), kRouterPorts));
  with_host([&](HostBridge& host) { host.run_until(now_); });
}

void TimedMachine::settle() {
  with_host([&](HostBridge& host) {
    Cycle quiet_from = now();
    do {
      now_ = from_mesh(quiet_from + kQuietCycles);
      host.run_until(now_);
      quiet_from = platform_->memory_busy() ? now() : *last_flit_ + 1;
    } while (quiet_from + kQuietCycles > now() && !foreign_failed());
  });
}

bool TimedMachine::is_idle(std::size_t mesh) {
  bool idle = false;
  with_host([&](HostBridge& host) {
    host.run_until(now_);
    idle = accelerator(mesh).body().is_idle() && !sc_core::sc_pending_activity();
  });
  return idle;
}

void TimedMachine::persist_timing(std::size_t mesh, Archive& archive) {
  if (mesh == 0) with_host([&](HostBridge& host) { archive(host, now_, *last_flit_); });
  accelerator(mesh).body().persist_timing(archive);
  platform_->meshes[mesh].dram.persist_timing(archive);
}

const ControlCore::Status& TimedMachine::core_status() const {
  return platform_->gate->core.status();
}

void TimedMachine::start_core(const rv32::Image& image, ControlCore::Options options) {
  with_host([&](HostBridge& /*host*/) {
    platform_->gate->bus.load(image);
    platform_->gate->core.start(std::move(options));
  });
}

void TimedMachine::halt_core() { platform_->gate->core.halt(); }

const CoreGate::Access* TimedMachine::next_core_access(const std::function<void()>& poll) {
  CoreGate& gate = *platform_->gate;
  with_host([&](HostBridge& host) {
    if (gate.held() != nullptr) gate.release(host.until(now_));
    host.sleep([&] {
      poll();
      const Cycle next = host.now() + kPollCycles;
      const bool waits = gate.core.status().state == ControlCore::State::kWaiting;
      return waits ? std::min(deadline(host.now()), next) : next;
    });
    now_ = std::max(now_, host.next_edge());
  });
  if (core_status().exception) std::rethrow_exception(core_status().exception);
  return gate.held();
}

void TimedMachine::let_core_through() {
  CoreGate& gate = *platform_->gate;
  const CoreGate::Access access = *gate.held();
  with_host([&](HostBridge& host) {
    gate.let_through(host.until(next_access() + kDataCycle));
    host.sleep([] { return kNever; });
    if (core_status().exception) std::rethrow_exception(core_status().exception);
    host.check(static_cast<std::size_t>(access.mesh), access.transaction);
  });
}

void TimedMachine::change_rates(std::uint64_t dividers) {
  if (timing_ == Timing::kFast) return;
  align();
  const Rates rates = rates_after(contexts_.front()->machine(), dividers);
  const Cycle cycle = now();
  with_host([&](HostBridge& /*host*/) {
    for (const Context* context : contexts_)
      context->shared_clocks()->change(rates, cycle, sc_core::sc_time_stamp().value());
  });
}

bool TimedMachine::foreign_failed() const { return foreign_ != nullptr && foreign_->failed(); }

Cycle TimedMachine::deadline(Cycle now) const {
  if (foreign_ == nullptr) return kNever;
  if (foreign_->failed()) return now;
  const Cycle silent_at = from_mesh(foreign_->silent_at());
  return accelerator(0).at_rest() ? silent_at : std::max(silent_at, now + kQuietCycles);
}

}  // namespace ktsim
