// Runs the kernel between the host's accesses.
#include "testbench/timed/host_bridge.h"

#include <utility>

#include "isa/base/error.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

/// Observers hear of the time this often, which bounds what they have to buffer.
constexpr Cycles kSliceCycles = 1 << 14;

std::span<const std::byte> as_bytes(const std::uint64_t& value) {
  return std::as_bytes(std::span(&value, 1));
}

void expect_success(const tlm::tlm_generic_payload& transaction) {
  if (transaction.is_response_error()) {
    throw InternalError("a host access failed: " + transaction.get_response_string());
  }
}

}  // namespace

HostBridge::HostBridge(const sc_core::sc_module_name& name, const Context& context,
                       const sc_core::sc_event& status_changed)
    : sc_core::sc_module(name),
      context_(context),
      clock_(context.machine()),
      next_report_{kSliceCycles} {
  SC_METHOD(check_watch);
  sensitive << status_changed;
  dont_initialize();
}

void HostBridge::access_memory(tlm::tlm_command command, Address address,
                               std::span<const std::byte> bytes) {
  // The generic payload's length has 32 bits.
  constexpr std::size_t kPieceBytes = 1 << 30;
  for (std::size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    prepare(transaction_, command, (address + done).value,
            bytes.subspan(done, std::min(kPieceBytes, bytes.size() - done)));
    memory->transport_dbg(transaction_);
  }
}

std::uint64_t HostBridge::read(Register offset, Cycle cycle) {
  run_until(cycle);
  std::uint64_t value = 0;
  sc_core::sc_time delay;
  prepare(transaction_, tlm::TLM_READ_COMMAND, static_cast<std::uint64_t>(offset), as_bytes(value));
  control->b_transport(transaction_, delay);
  expect_success(transaction_);
  return value;
}

void HostBridge::write(Register offset, std::uint64_t value, Cycle cycle) {
  sc_core::sc_time delay = clock_.until(cycle);
  prepare(transaction_, tlm::TLM_WRITE_COMMAND, static_cast<std::uint64_t>(offset),
          as_bytes(value));
  control->b_transport(transaction_, delay);
  expect_success(transaction_);
}

void HostBridge::run_until(Cycle cycle) {
  while (now() < cycle) run_slice(cycle, sc_core::SC_RUN_TO_TIME);
}

bool HostBridge::sleep_on(Register offset, std::uint64_t mask,
                          const std::function<Cycle()>& deadline) {
  watched_ = offset;
  watched_mask_ = mask;
  watched_value_ = watched_bits();
  woken_ = false;
  while (!woken_ && sc_core::sc_pending_activity()) {
    const Cycle limit = deadline();
    if (limit <= now()) break;
    run_slice(limit, sc_core::SC_EXIT_ON_STARVATION);
  }
  watched_mask_ = 0;
  return woken_;
}

void HostBridge::run_slice(Cycle limit, sc_core::sc_starvation_policy policy) {
  const Cycle end = std::min(limit, next_report_);
  // With nothing due before the slice's end, the kernel would not move, and would warn of it.
  const bool idle = sc_core::sc_time_to_pending_activity() >= clock_.until(end);
  sc_core::sc_start(clock_.until(end), idle ? sc_core::SC_RUN_TO_TIME : policy);
  if (now() >= next_report_) {
    next_report_ = now() + kSliceCycles;
    context_.emit(TimeReached{now()});
  }
}

std::uint64_t HostBridge::watched_bits() {
  std::uint64_t value = 0;
  prepare(transaction_, tlm::TLM_READ_COMMAND, static_cast<std::uint64_t>(watched_),
          as_bytes(value));
  control->transport_dbg(transaction_);
  return value & watched_mask_;
}

void HostBridge::check_watch() {
  if (watched_mask_ == 0 || watched_bits() == watched_value_) return;
  woken_ = true;
  sc_core::sc_pause();
}

}  // namespace ktsim
