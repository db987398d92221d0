// Binds the control core into the platform, and holds its thread at each access.
#include "testbench/engine/core_gate.h"

namespace ktsim {
namespace {

/// A control socket's tag is its mesh.
constexpr int kMemoryTag = -1;
constexpr int kOthersTag = -2;

}  // namespace

CoreGate::CoreGate(const sc_core::sc_module_name& name, std::span<const HostBridge::Mesh> meshes,
                   HostBridge& host)
    : sc_core::sc_module(name),
      core("core", meshes.front().context),
      bus("bus", meshes.front().context.machine()),
      host_(host),
      control_("control", meshes.size()),
      interrupts_("interrupt", meshes.size()) {
  core.bus.bind(bus.core);
  for (std::size_t mesh = 0; mesh < meshes.size(); ++mesh) {
    control_[mesh].register_b_transport(this, &CoreGate::b_transport, static_cast<int>(mesh));
    bus.control[mesh].bind(control_[mesh]);
    meshes[mesh].accelerator.interrupt.bind(interrupts_[mesh]);
    core.interrupts.bind(interrupts_[mesh]);
  }
  memory_.register_b_transport(this, &CoreGate::b_transport, kMemoryTag);
  others_.register_b_transport(this, &CoreGate::b_transport, kOthersTag);
  bus.memory.bind(memory_);
  bus.others.bind(others_);
  SC_METHOD(pause);
  sensitive << core.stopped();
  dont_initialize();
}

void CoreGate::b_transport(int socket, tlm::tlm_generic_payload& transaction,
                           sc_core::sc_time& delay) {
  using enum Access::To;
  const Access access{socket == kMemoryTag   ? kMemory
                      : socket == kOthersTag ? kOthers
                                             : kControl,
                      socket, transaction};
  wait(delay);
  for (;;) {
    held_ = &access;
    pause();
    wait(released_);
    if (!passes_) break;
    host_.forward(static_cast<std::size_t>(socket), transaction);
  }
  delay = delay_;
}

void CoreGate::let_through(const sc_core::sc_time& delay) {
  held_ = nullptr;
  passes_ = true;
  released_.notify(delay);
}

void CoreGate::release(const sc_core::sc_time& delay) {
  held_ = nullptr;
  passes_ = false;
  delay_ = delay;
  released_.notify(sc_core::SC_ZERO_TIME);
}

}  // namespace ktsim
