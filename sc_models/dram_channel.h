// One direction of the memory agent's DRAM port, as a base-protocol initiator.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "isa/mesh/memory.h"
#include "sc_models/base_protocol.h"
#include "sc_models/clock.h"
#include "sc_models/payload.h"
#include "sc_models/socket_widths.h"

namespace ktsim {

/// A memory may ignore it. It tells when the beats before a write's last one arrive.
struct WritePace : tlm::tlm_extension<WritePace> {
  Cycle sent = kNever;  ///< The agent's cycle in which the last word left it, at a word a cycle.

  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new WritePace(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    sent = static_cast<const WritePace&>(other).sent;
  }
};

/// Throws `InputError` if memory has answered a transaction on `socket` with an error.
void check_memory_response(const sc_core::sc_object& socket,
                           const tlm::tlm_generic_payload& transaction);

/// Its cycles are DRAM's. A burst is one `nb_transport_fw`, annotated with the cycle in which DRAM
/// gets a read's address or a write's last beat. The response's time is that of a read's first beat
/// or of a write's acknowledgement.
///
/// The hardware's AXI channel keeps its order, and TLM does not. So answers are passed on in the
/// order of their requests, and a write waits for the response to any earlier one of its bytes.
class DramChannel final {
 public:
  using Answered = std::function<void(std::size_t requester, Cycle cycle)>;

  tlm_utils::simple_initiator_socket<DramChannel, kDramBits> socket;

  DramChannel(const char* name, const Context& context, Answered answered);

  /// The bytes arrive just before the answer.
  void read(std::size_t requester, Address address, std::span<std::byte> into, Cycle cycle);
  void write(std::size_t requester, Address address, std::span<const std::byte> bytes, Cycle cycle,
             Cycle sent);
  /// The bursts that memory has are seen to their end, and nothing is told of them.
  void reset();

  /// As in `Requester`.
  [[nodiscard]] const sc_core::sc_event& may_send() const { return requester_.may_send(); }
  void send_waiting();
  /// Notified when a write that was held back may go. Call `send_waiting` then too.
  [[nodiscard]] const sc_core::sc_event& unblocked() const { return unblocked_; }

 private:
  struct Burst : tlm::tlm_generic_payload {
    explicit Burst(tlm::tlm_mm_interface* pool) : tlm::tlm_generic_payload(pool) {
      set_extension(pace);
    }

    WritePace* pace = new WritePace;  ///< Owned by the base class.
    std::vector<std::byte> bytes;
    Address address;  ///< An interconnect may change the payload's.
    std::span<std::byte> into;
    std::optional<std::size_t> requester;
    Cycle asked;
    Cycle answered;
  };

  Burst& open(tlm::tlm_command command, std::size_t requester, Address address, std::size_t size,
              Cycle cycle);
  [[nodiscard]] bool must_wait(const Burst& burst) const;
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) {
    return requester_.nb_transport_bw(transaction, phase, delay);
  }
  void finish(Burst& burst, Cycle cycle);

  Clock clock_;
  Answered answered_;
  Requester requester_;
  PayloadPool<Burst> pool_;
  std::deque<Burst*> open_;
  std::size_t held_ = 0;  ///< Those at the end of `open_` that have not been sent.
  sc_core::sc_event unblocked_;
};

}  // namespace ktsim
