// Steps the hart, a quantum at a time.
#include "sc_models/control_core.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sc_models/escaped_exception.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

constexpr Cycles kQuantumCycles = 4096;
/// Instructions from one mark to the next. An endless loop of up to half as many is found.
constexpr std::int64_t kMarkSpacing = 4096;

/// SplitMix64's finaliser.
std::uint64_t digest(std::uint32_t address, unsigned char byte) {
  std::uint64_t mixed = std::uint64_t{address} << 8 | byte;
  mixed = (mixed ^ mixed >> 30) * 0xBF58'476D'1CE4'E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D0'49BB'1331'11EB;
  return mixed ^ mixed >> 31;
}

}  // namespace

ControlCore::ControlCore(const sc_core::sc_module_name& name, const Context& context)
    : sc_core::sc_module(name), clock_(context) {
  bus.register_invalidate_direct_mem_ptr(this, &ControlCore::invalidate);
  SC_THREAD(run);
  sensitive << interrupts;
  set_stack_size(kEngineStackBytes);
}

void ControlCore::start(Options options) {
  options_ = std::move(options);
  hart_.pc = options_.entry;
  status_.state = State::kRunning;
  if (sc_core::sc_is_running()) started_.notify(sc_core::SC_ZERO_TIME);
}

void ControlCore::run() {
  if (status_.state != State::kRunning) wait(started_);
  status_.cycle = clock_.after(sc_core::SC_ZERO_TIME);
  try {
    while (status_.state == State::kRunning) {
      if (status_.cycle >= quantum_ends_) synchronise();
      step();
    }
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (...) {
    status_.exception = std::current_exception();
    halt();
  }
  stopped_.notify(clock_.until(status_.cycle));
}

void ControlCore::synchronise() {
  wait(clock_.until(status_.cycle));
  const sc_core::sc_time left = tlm::tlm_global_quantum::instance().compute_local_quantum();
  quantum_ends_ = left.value() != 0 ? clock_.after(left) : status_.cycle + kQuantumCycles;
}

void ControlCore::step() {
  std::uint32_t word = 0;
  // The status keeps the jump, which says more than its target does.
  if (!fetch(word)) return trap({rv32::Trap::Cause::kWildFetch, hart_.pc});
  status_.pc = hart_.pc;
  status_.word = word;
  const Cycle began = status_.cycle;
  if (const auto trapped = rv32::execute(hart_, *this, word)) return trap(*trapped);
  status_.cycle = std::max(status_.cycle, began + 1);
  ++status_.instructions;
  if (options_.stepped) options_.stepped(began, status_.cycle - began, status_.pc, word);
  if (status_.state != State::kRunning) return;
  if (status_.instructions >= options_.instruction_limit) status_.state = State::kAtLimit;
  if (loops_for_ever()) status_.state = State::kLooping;
}

void ControlCore::trap(const rv32::Trap& trap) {
  status_.state = State::kTrapped;
  status_.trap = trap;
}

bool ControlCore::loops_for_ever() {
  if (status_.instructions % kMarkSpacing == 0) {
    mark_.reset();
    status_.polls = false;
    // With no event left, only the core itself can change what a load gets.
    if (!sc_core::sc_pending_activity()) mark_ = {hart_, memory_digest_};
    return false;
  }
  // The first time round may still read a value that the bus latched before the mark.
  return mark_ && mark_->hart == hart_ && mark_->memory_digest == memory_digest_ &&
         ++mark_->returns == 2;
}

bool ControlCore::fetch(std::uint32_t& word) {
  if (direct(hart_.pc, sizeof word) == nullptr) {
    prepare(transaction_, tlm::TLM_READ_COMMAND, hart_.pc, {});
    if (!bus->get_direct_mem_ptr(transaction_, dmi_) || !dmi_.is_read_allowed()) dmi_.init();
  }
  const unsigned char* bytes = direct(hart_.pc, sizeof word);
  if (bytes != nullptr) std::memcpy(&word, bytes, sizeof word);
  return bytes != nullptr;
}

bool ControlCore::load(std::uint32_t address, unsigned bytes, std::uint32_t& value) {
  const unsigned char* from = direct(address, bytes);
  status_.polls |= from == nullptr;
  if (from == nullptr) return transport(tlm::TLM_READ_COMMAND, address, bytes, value);
  std::memcpy(&value, from, bytes);
  return true;
}

bool ControlCore::store(std::uint32_t address, unsigned bytes, std::uint32_t value) {
  unsigned char* to = direct(address, bytes);
  if (to == nullptr || !dmi_.is_write_allowed()) {
    mark_.reset();
    return transport(tlm::TLM_WRITE_COMMAND, address, bytes, value);
  }
  for (unsigned index = 0; index < bytes; ++index) {
    const auto byte = static_cast<unsigned char>(value >> 8 * index);
    memory_digest_ ^= digest(address + index, to[index]) ^ digest(address + index, byte);
    to[index] = byte;
  }
  return true;
}

std::uint64_t ControlCore::cycles() {
  mark_.reset();
  return static_cast<std::uint64_t>(status_.cycle.count);
}

std::uint64_t ControlCore::instructions() {
  mark_.reset();
  return static_cast<std::uint64_t>(status_.instructions);
}

void ControlCore::wait_for_interrupt() {
  wait(clock_.until(status_.cycle));
  status_.state = State::kWaiting;
  const auto is_pending = [this] {
    for (int line = 0; line < interrupts.size(); ++line) {
      if (interrupts[line]->read()) return true;
    }
    return false;
  };
  while (!is_pending()) wait();
  if (status_.state == State::kWaiting) status_.state = State::kRunning;
  status_.cycle = clock_.after(sc_core::SC_ZERO_TIME);
}

unsigned char* ControlCore::direct(std::uint32_t address, unsigned bytes) const {
  const bool holds = dmi_.get_dmi_ptr() != nullptr && address >= dmi_.get_start_address() &&
                     address + (bytes - 1) <= dmi_.get_end_address();
  return holds ? dmi_.get_dmi_ptr() + (address - dmi_.get_start_address()) : nullptr;
}

bool ControlCore::transport(tlm::tlm_command command, std::uint32_t address, unsigned bytes,
                            std::uint32_t& value) {
  prepare(transaction_, command, address, std::as_bytes(std::span(&value, 1)).first(bytes));
  sc_core::sc_time delay = clock_.until(status_.cycle);
  bus->b_transport(transaction_, delay);
  status_.cycle = std::max(status_.cycle, clock_.after(delay));
  return transaction_.is_response_ok();
}

}  // namespace ktsim
