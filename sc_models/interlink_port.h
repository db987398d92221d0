// One of a mesh's two links to its neighbours, as a pair of sockets.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <functional>
#include <string>

#include "isa/agent/interlink.h"
#include "sc_models/clock.h"

namespace ktsim {

/// A packet, or else credit that comes back.
struct InterlinkExtension : tlm::tlm_extension<InterlinkExtension> {
  const Packet* packet = nullptr;
  bool passing = false;
  int credit = 0;

  [[nodiscard]] tlm::tlm_extension_base* clone() const override {
    return new InterlinkExtension(*this);
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const InterlinkExtension&>(other);
  }
};

/// Each is one `b_transport` that never waits, annotated with the cycle of its first beat at the
/// far end. The link has no back-pressure, only credit.
class InterlinkPort {
 public:
  using Received = std::function<void(const InterlinkExtension& message, Cycle cycle)>;

  InterlinkPort(const std::string& name, const Context& context, Received received);

  /// Binds both directions.
  void bind(InterlinkPort& other);
  void send(InterlinkExtension message, Cycle cycle);

 private:
  static constexpr unsigned kBits = 288;

  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);

  tlm_utils::simple_initiator_socket<InterlinkPort, kBits> out_;
  tlm_utils::passthrough_target_socket<InterlinkPort, kBits> in_;
  Clock clock_;
  Received received_;
  tlm::tlm_generic_payload transaction_;
};

}  // namespace ktsim
