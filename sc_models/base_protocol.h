// The two ends of the base protocol's non-blocking phases, each with its exclusion rule.
#pragma once

#include <deque>
#include <functional>
#include <systemc>
#include <tlm>

namespace ktsim {

/// Sends requests in order, each once the one before has ended. It takes any of the protocol's ways
/// of answering, and ends a response with `END_RESP`, since not every target heeds `TLM_COMPLETED`.
class Requester {
 public:
  using Port = sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>;
  using Answered = std::function<void(tlm::tlm_generic_payload&, const sc_core::sc_time& delay)>;

  Requester(Port& port, Answered answered) : port_(port), answered_(std::move(answered)) {}

  /// It is annotated with `delay` from now, or with the end of the request before it.
  void request(tlm::tlm_generic_payload& transaction, const sc_core::sc_time& delay);
  /// The owner passes the socket's backward calls on.
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  /// One of the owner's processes is sensitive to this, and calls `send_waiting`.
  [[nodiscard]] const sc_core::sc_event& may_send() const { return may_send_; }
  void send_waiting();

 private:
  struct Waiting {
    tlm::tlm_generic_payload* transaction;
    sc_core::sc_time due;
  };

  Port& port_;
  Answered answered_;
  std::deque<Waiting> waiting_;
  const tlm::tlm_generic_payload* requesting_ = nullptr;
  sc_core::sc_time request_ended_;
  sc_core::sc_event may_send_;
};

/// Sends responses in order, each once the one before has ended.
class Responder {
 public:
  using Port = sc_core::sc_port_b<tlm::tlm_bw_transport_if<>>;

  explicit Responder(Port& port) : port_(port) {}

  /// The owner has acquired the transaction, and this releases it. Not from within a forward call.
  void respond(tlm::tlm_generic_payload& transaction);
  /// While it is true, no request may be completed on the return path.
  [[nodiscard]] bool is_responding() const { return responding_ != nullptr || !waiting_.empty(); }
  /// The owner calls it for a forward `END_RESP`.
  tlm::tlm_sync_enum end_response(const sc_core::sc_time& delay);
  /// One of the owner's processes is sensitive to this, and calls `send_waiting`.
  [[nodiscard]] const sc_core::sc_event& may_send() const { return may_send_; }
  void send_waiting();

 private:
  Port& port_;
  std::deque<tlm::tlm_generic_payload*> waiting_;
  tlm::tlm_generic_payload* responding_ = nullptr;
  sc_core::sc_event may_send_;
};

/// The time from now until `time`, or zero if that has passed.
inline sc_core::sc_time time_until(const sc_core::sc_time& time) {
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  return time > now ? time - now : sc_core::SC_ZERO_TIME;
}

}  // namespace ktsim
