// Cuts a transaction into register accesses, and makes them at its annotated time.
#include "sc_models/control_socket.h"

#include <sysc/kernel/sc_dynamic_processes.h>
#include <sysc/kernel/sc_spawn.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/agent/mover_registers.h"
#include "isa/base/error.h"
#include "sc_models/escaped_exception.h"
#include "sc_models/payload.h"

namespace ktsim {
namespace {

constexpr unsigned kAllBytes = (1U << kRegisterBytes) - 1;

/// Those of a transaction's bytes that lie in one register.
struct RegisterPart {
  Register offset;
  std::size_t first_lane;
  std::size_t first;  ///< Among the transaction's.
  std::size_t size;
};

template <class Visit>
void for_each_register(std::uint64_t address, std::size_t length, std::size_t width, Visit visit) {
  for (std::size_t done = 0, within = 0; done < length;) {
    const auto at = static_cast<std::uint16_t>(address + within);
    const std::size_t lane = at % kRegisterBytes;
    const std::size_t size = std::min({kRegisterBytes - lane, width - within, length - done});
    visit(RegisterPart{static_cast<Register>(at - lane), lane, done, size});
    done += size;
    within = within + size == width ? 0 : within + size;
  }
}

template <class Visit>
void for_each_register(const tlm::tlm_generic_payload& transaction, Visit visit) {
  const std::size_t length = transaction.get_data_length();
  const std::size_t width = transaction.get_streaming_width();
  for_each_register(transaction.get_address(), length, width != 0 ? width : length, visit);
}

bool is_enabled(const tlm::tlm_generic_payload& transaction, std::size_t index) {
  const unsigned char* enables = transaction.get_byte_enable_ptr();
  return enables == nullptr ||
         enables[index % transaction.get_byte_enable_length()] == TLM_BYTE_ENABLED;
}

/// True if it can be left with the registers, which apply it when its time comes.
bool can_be_posted(const tlm::tlm_generic_payload& transaction) {
  bool commands = false;
  for_each_register(transaction,
                    [&](const RegisterPart& part) { commands |= is_command(part.offset); });
  return !transaction.is_read() && !commands;
}

/// The bytes whose write makes a register act. A write of others alone is only kept.
unsigned acting_bytes(Register offset) {
  using enum Register;
  if (is_mover_command(offset)) return 0x80;
  if (offset == kProgLen || offset == kProgBase || offset == kProgCred) return 0x03;
  const bool holds_data = offset >= kStaging || offset == kCtrl || offset == kIrqEnable ||
                          index_in(offset, kTxFlit, kRegistersAFlit);
  return holds_data ? kAllBytes : 0x01;
}

}  // namespace

ControlSocket::ControlSocket(const sc_core::sc_module_name& name, ControlRegisters& registers)
    : sc_core::sc_module(name), registers_(registers) {
  socket.register_b_transport(this, &ControlSocket::b_transport);
  socket.register_nb_transport_fw(this, &ControlSocket::nb_transport_fw);
  socket.register_transport_dbg(this, &ControlSocket::transport_dbg);
  SC_METHOD(send_waiting);
  sensitive << responder_.may_send();
  dont_initialize();
}

void ControlSocket::b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  if (!registers_.runs_ahead() && !can_be_posted(transaction)) {
    if (in_thread()) {
      if (delay != sc_core::SC_ZERO_TIME) wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
      // Whoever has waited for this time, the models' processes have then run.
      wait(sc_core::SC_ZERO_TIME);
    } else if (delay != sc_core::SC_ZERO_TIME) {
      return refuse(transaction, tlm::TLM_GENERIC_ERROR_RESPONSE,
                    "a blocking access with a delay has to wait, so only a thread can make it");
    }
  }
  access(transaction, delay);
}

tlm::tlm_sync_enum ControlSocket::nb_transport_fw(tlm::tlm_generic_payload& transaction,
                                                  tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) return responder_.end_response(delay);
  const bool is_due = !registers_.runs_ahead() && delay == sc_core::SC_ZERO_TIME;
  if (!responder_.is_responding() && (is_due || can_be_posted(transaction))) {
    access(transaction, delay);
    return tlm::TLM_COMPLETED;
  }
  transaction.acquire();
  deferred_ = &transaction;
  deferred_until_ = sc_core::sc_time_stamp() + delay;
  if (!std::exchange(has_thread_, true)) {
    sc_core::sc_spawn_options options;
    options.set_stack_size(kEngineStackBytes);
    sc_core::sc_spawn([this] { serve_deferred(); }, sc_core::sc_gen_unique_name("deferred"),
                      &options);
  }
  deferral_.notify(sc_core::SC_ZERO_TIME);
  return tlm::TLM_ACCEPTED;
}

void ControlSocket::serve_deferred() {
  for (;; wait(deferral_)) {
    if (deferred_ == nullptr) continue;
    wait(time_until(deferred_until_));
    sc_core::sc_time delay;
    keeping_exception([&] { b_transport(*deferred_, delay); });
    responder_.respond(*std::exchange(deferred_, nullptr));
  }
}

void ControlSocket::refuse(tlm::tlm_generic_payload& transaction, tlm::tlm_response_status status,
                           std::string cause) {
  transaction.set_response_status(status);
  refusal_ = std::move(cause);
}

void ControlSocket::access(tlm::tlm_generic_payload& transaction, const sc_core::sc_time& delay) {
  if (registers_.is_in_reset())
    return refuse(transaction, tlm::TLM_GENERIC_ERROR_RESPONSE, "the accelerator is in reset");
  if (transaction.get_data_length() == 0)
    return refuse(transaction, tlm::TLM_BURST_ERROR_RESPONSE, "an access has no bytes");
  if (transaction.get_byte_enable_ptr() != nullptr && transaction.get_byte_enable_length() == 0)
    return refuse(transaction, tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE, "byte enables have no length");
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  if (!transaction.is_read() && !transaction.is_write()) return;
  unsigned char* data = transaction.get_data_ptr();
  try {
    for_each_register(transaction, [&](const RegisterPart& part) {
      std::uint64_t value = transaction.is_read() ? registers_.read(part.offset, delay) : 0;
      if (part.size == sizeof value && transaction.get_byte_enable_ptr() == nullptr) {
        if (transaction.is_read())
          return void(std::memcpy(data + part.first, &value, sizeof value));
        std::memcpy(&value, data + part.first, sizeof value);
        return write(part.offset, value, kAllBytes, delay);
      }
      unsigned bytes = 0;
      for (std::size_t index = part.first, lane = part.first_lane; index < part.first + part.size;
           ++index, ++lane) {
        if (!is_enabled(transaction, index)) continue;
        bytes |= 1U << lane;
        if (transaction.is_read()) data[index] = static_cast<unsigned char>(value >> 8 * lane);
        value |= std::uint64_t{data[index]} << 8 * lane;
      }
      if (transaction.is_write()) write(part.offset, value, bytes, delay);
    });
  } catch (const InputError& error) {
    refuse(transaction, tlm::TLM_GENERIC_ERROR_RESPONSE, error.what());
  }
}

void ControlSocket::write(Register offset, std::uint64_t value, unsigned bytes,
                          const sc_core::sc_time& delay) {
  if (const auto index = index_in(offset, Register{}, kWritable)) {
    for (int lane = 0; bytes != kAllBytes && lane < kRegisterBytes; ++lane) {
      if ((bytes >> lane & 1) == 0) value |= written_[*index] & std::uint64_t{0xFF} << 8 * lane;
    }
    written_[*index] = value;
  }
  if ((bytes & acting_bytes(offset)) != 0) registers_.write(offset, value, delay);
}

unsigned ControlSocket::transport_dbg(tlm::tlm_generic_payload& transaction) {
  if (!transaction.is_read()) return 0;
  const std::size_t length = transaction.get_data_length();
  unsigned done = 0;
  try {
    for_each_register(transaction.get_address(), length, length, [&](const RegisterPart& part) {
      const std::uint64_t value = registers_.peek(part.offset);
      for (std::size_t lane = part.first_lane; lane < part.first_lane + part.size; ++lane)
        transaction.get_data_ptr()[done++] = static_cast<unsigned char>(value >> 8 * lane);
    });
  } catch (const InputError& error) {
    refusal_ = error.what();
  }
  return done;
}

}  // namespace ktsim
