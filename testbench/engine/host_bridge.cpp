// Runs the kernel between the host's accesses.
#include "testbench/engine/host_bridge.h"

#include <string>
#include <utility>

#include "isa/agent/mover_registers.h"
#include "isa/base/archive.h"
#include "isa/base/error.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

/// Observers hear of the time this often, which bounds what they have to buffer.
constexpr Cycles kSliceCycles = 1 << 14;

std::span<const std::byte> as_bytes(const std::uint64_t& value) {
  return std::as_bytes(std::span(&value, 1));
}

}  // namespace

HostBridge::Sockets::Sockets(const Mesh& mesh)
    : context(mesh.context),
      accelerator(mesh.accelerator),
      control(("control" + std::to_string(context.mesh())).c_str()),
      memory(("memory" + std::to_string(context.mesh())).c_str()) {}

HostBridge::HostBridge(const sc_core::sc_module_name& name, std::span<const Mesh> meshes,
                       Timing timing)
    : sc_core::sc_module(name),
      clock_(meshes.front().context, Domain::kAgent),
      next_report_{kSliceCycles},
      tells_time_(timing == Timing::kTimed) {
  SC_METHOD(check_watch);
  dont_initialize();
  for (const Mesh& mesh : meshes) {
    sensitive << mesh.accelerator.status_changed();
    Sockets& sockets = *meshes_.emplace_back(std::make_unique<Sockets>(mesh));
    sockets.control.bind(mesh.accelerator.control);
    sockets.memory.bind(mesh.dram.host);
  }
}

void HostBridge::access_memory(std::size_t mesh, tlm::tlm_command command, Address address,
                               std::span<const std::byte> bytes) {
  // The generic payload's length has 32 bits.
  constexpr std::size_t kPieceBytes = 1 << 30;
  for (std::size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    prepare(transaction_, command, (address + done).value,
            bytes.subspan(done, std::min(kPieceBytes, bytes.size() - done)));
    meshes_[mesh]->memory->transport_dbg(transaction_);
  }
}

std::uint64_t HostBridge::read(std::size_t mesh, Register offset, Cycle cycle) {
  run_until(cycle);
  std::uint64_t value = 0;
  sc_core::sc_time delay;
  prepare(transaction_, tlm::TLM_READ_COMMAND, static_cast<std::uint64_t>(offset), as_bytes(value));
  meshes_[mesh]->control->b_transport(transaction_, delay);
  check(mesh, transaction_);
  return value;
}

void HostBridge::write(std::size_t mesh, Register offset, std::uint64_t value, Cycle cycle) {
  if (is_command(offset)) run_until(cycle);
  sc_core::sc_time delay = clock_.until(cycle);
  prepare(transaction_, tlm::TLM_WRITE_COMMAND, static_cast<std::uint64_t>(offset),
          as_bytes(value));
  meshes_[mesh]->control->b_transport(transaction_, delay);
  check(mesh, transaction_);
}

void HostBridge::forward(std::size_t mesh, tlm::tlm_generic_payload& transaction) {
  sc_core::sc_time delay;
  meshes_[mesh]->control->b_transport(transaction, delay);
}

void HostBridge::check(std::size_t mesh, const tlm::tlm_generic_payload& transaction) const {
  if (transaction.is_response_error()) throw InputError(meshes_[mesh]->accelerator.refusal());
}

void HostBridge::run_until(Cycle cycle) {
  while (now() < cycle) run_slice(cycle, sc_core::SC_RUN_TO_TIME);
}

void HostBridge::persist(Archive& archive) {
  const auto time = sc_core::sc_time::from_value(archive.pass(sc_core::sc_time_stamp().value()));
  if (time > sc_core::sc_time_stamp()) sc_core::sc_start(time - sc_core::sc_time_stamp());
  for (const auto& mesh : meshes_) archive(*mesh->context.shared_clocks());
  archive(next_report_);
}

bool HostBridge::sleep_on(std::size_t mesh, Register offset, std::uint64_t mask,
                          const std::function<Cycle()>& deadline) {
  watched_mesh_ = mesh;
  watched_ = offset;
  watched_mask_ = mask;
  watched_value_ = watched_bits();
  const bool changed = sleep(deadline);
  watched_mask_ = 0;
  return changed;
}

bool HostBridge::sleep(const std::function<Cycle()>& deadline) {
  woken_ = false;
  while (!woken_ && sc_core::sc_pending_activity()) {
    const Cycle limit = deadline();
    if (limit <= now()) break;
    run_slice(limit, sc_core::SC_EXIT_ON_STARVATION);
  }
  return woken_;
}

void HostBridge::run_slice(Cycle limit, sc_core::sc_starvation_policy policy) {
  const Cycle end = std::min(limit, next_report_);
  // With nothing due before the slice's end, the kernel would not move, and would warn of it.
  const bool idle = sc_core::sc_time_to_pending_activity() >= clock_.until(end);
  if (calendar_ != nullptr) calendar_->set_horizon(clock_.ticks_of(end));
  sc_core::sc_start(clock_.until(end), idle ? sc_core::SC_RUN_TO_TIME : policy);
  if (now() >= next_report_) {
    next_report_ = now() + kSliceCycles;
    if (!tells_time_) return;
    for (const auto& mesh : meshes_)
      mesh->context.emit(TimeReached{clock_.clocks().in_mesh(Domain::kAgent, now())});
  }
}

std::uint64_t HostBridge::watched_bits() {
  std::uint64_t value = 0;
  prepare(transaction_, tlm::TLM_READ_COMMAND, static_cast<std::uint64_t>(watched_),
          as_bytes(value));
  meshes_[watched_mesh_]->control->transport_dbg(transaction_);
  return value & watched_mask_;
}

void HostBridge::check_watch() {
  if (watched_mask_ != 0 && watched_bits() != watched_value_) wake();
}

void HostBridge::wake() {
  woken_ = true;
  if (calendar_ != nullptr) calendar_->set_horizon(0);
  sc_core::sc_pause();
}

}  // namespace ktsim
