// The control window as a base-protocol target.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <array>
#include <string>

#include "sc_models/base_protocol.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

/// What lies behind the socket. Each call may throw `InputError` for what is not modelled.
class ControlRegisters {
 public:
  /// True if it can be read and commanded ahead of the kernel's time. It then needs a thread for
  /// those. If not, their delay is zero.
  [[nodiscard]] virtual bool runs_ahead() const = 0;
  virtual std::uint64_t read(Register offset, const sc_core::sc_time& delay) = 0;
  /// It does not wait, unless the register is the mover's or the interlink's.
  virtual void write(Register offset, std::uint64_t value, const sc_core::sc_time& delay) = 0;
  /// A read with no effect.
  virtual std::uint64_t peek(Register offset) = 0;
  [[nodiscard]] virtual bool is_in_reset() const = 0;

 protected:
  ~ControlRegisters() = default;
};

/// docs/platforms.md says what it takes.
class ControlSocket final : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<ControlSocket, kControlBits> socket{"socket"};

  ControlSocket(const sc_core::sc_module_name& name, ControlRegisters& registers);

  /// The cause of the last error response.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  void reset() { written_ = {}; }

 private:
  SC_HAS_PROCESS(ControlSocket);

  static constexpr std::size_t kWritable =
      static_cast<std::size_t>(Register::kStaging + kStagingRegisters) / kRegisterBytes;

  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& transaction);
  /// At the annotated time, without waiting for it.
  void access(tlm::tlm_generic_payload& transaction, const sc_core::sc_time& delay);
  /// `bytes` has a bit for each byte of `value` that is written.
  void write(Register offset, std::uint64_t value, unsigned bytes, const sc_core::sc_time& delay);
  void refuse(tlm::tlm_generic_payload& transaction, tlm::tlm_response_status status,
              std::string cause);
  /// The thread that serves the non-blocking accesses that have to wait.
  void serve_deferred();
  void send_waiting() { responder_.send_waiting(); }

  ControlRegisters& registers_;
  Responder responder_{socket.get_base_port()};
  std::array<std::uint64_t, kWritable> written_{};  ///< A narrow write keeps the other bytes.
  std::string refusal_;
  tlm::tlm_generic_payload* deferred_ = nullptr;
  sc_core::sc_time deferred_until_;
  sc_core::sc_event deferral_;
  bool has_thread_ = false;
};

}  // namespace ktsim
