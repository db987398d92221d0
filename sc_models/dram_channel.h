// One direction of the memory agent's DRAM port, as a base-protocol initiator.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "isa/mesh/memory.h"
#include "sc_models/clock.h"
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

/// Its cycles are DRAM's. A burst is one `nb_transport_fw`, annotated with the cycle in which DRAM
/// gets a read's address or a write's last beat. The response's time is that of a read's first beat
/// or of a write's acknowledgement. Any of the protocol's ways of answering will do.
class DramChannel final : private tlm::tlm_mm_interface {
 public:
  using Answered = std::function<void(std::size_t requester, Cycle cycle)>;

  tlm_utils::simple_initiator_socket<DramChannel, kDramBits> socket;

  /// `release` is notified when a request that was held back may go: call `send_waiting` then.
  DramChannel(const char* name, const Context& context, tlm::tlm_command command, Answered answered,
              sc_core::sc_event& release);

  void request(std::size_t requester, Address address, std::span<const std::byte> bytes,
               Cycle cycle, Cycle sent = kNever);
  void send_waiting();

 private:
  struct Burst : tlm::tlm_generic_payload {
    explicit Burst(tlm::tlm_mm_interface* pool) : tlm::tlm_generic_payload(pool) {
      set_extension(pace);
    }

    WritePace* pace = new WritePace;  ///< Owned by the base class.
    std::size_t requester = 0;
    Cycle cycle;
  };

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void finish(Burst& burst, const sc_core::sc_time& delay);
  void free(tlm::tlm_generic_payload* transaction) override;

  Clock clock_;
  tlm::tlm_command command_;
  Answered answered_;
  sc_core::sc_event& release_;
  std::vector<std::unique_ptr<Burst>> all_;
  std::vector<Burst*> free_;
  std::deque<Burst*> waiting_;
  const Burst* requesting_ = nullptr;  ///< The protocol allows one request phase at a time.
  Cycle request_ended_ = kLongAgo;
};

}  // namespace ktsim
