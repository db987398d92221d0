// Assertions of the TLM-2.0 base protocol, as a module that goes between two sockets.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <systemc>
#include <tlm>
#include <utility>
#include <vector>

namespace embedding {

/// It passes every call on unchanged, and notes each rule that either side breaks.
template <unsigned Bits>
class ProtocolChecker final : public sc_core::sc_module,
                              private tlm::tlm_fw_transport_if<>,
                              private tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_target_socket<Bits> in{"in"};
  tlm::tlm_initiator_socket<Bits> out{"out"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {
    in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

  [[nodiscard]] int transactions() const { return transactions_; }
  /// Meant for when the platform is at rest: a transaction that is still open counts.
  [[nodiscard]] std::vector<std::string> violations() const {
    std::vector<std::string> all = violations_;
    if (!open_.empty()) all.push_back(std::string(name()) + ": a transaction never ends");
    return all;
  }

 private:
  using Payload = tlm::tlm_generic_payload;
  using Time = sc_core::sc_time;

  /// A transaction as it began, and how far it has come.
  struct Open {
    tlm::tlm_command command;
    sc_dt::uint64 address;
    const unsigned char* data;
    unsigned length;
    std::vector<unsigned char> written;
    tlm::tlm_phase phase;
    Time time;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    require(phase == tlm::BEGIN_REQ || phase == tlm::END_RESP, "a target's phase goes forward");
    if (phase == tlm::BEGIN_REQ) {
      require(payload.has_mm() && payload.get_ref_count() > 0,
              "a non-blocking transaction is not acquired from a memory manager");
      require(!any_in(tlm::BEGIN_REQ), "a request begins before the last has ended");
      begin(payload, delay);
    } else {
      move(payload, phase, delay);
    }
    return pass(payload, phase, delay, true);
  }

  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     Time& delay) override {
    require(phase == tlm::END_REQ || phase == tlm::BEGIN_RESP, "an initiator's phase goes back");
    move(payload, phase, delay);
    return pass(payload, phase, delay, false);
  }

  void b_transport(Payload& payload, Time& delay) override {
    require(!sc_core::sc_is_running() ||
                sc_core::sc_get_current_process_handle().proc_kind() != sc_core::SC_METHOD_PROC_,
            "a method process makes a call that may block");
    begin(payload, delay);
    out->b_transport(payload, delay);
    complete(payload, delay);
  }

  unsigned transport_dbg(Payload& payload) override {
    const unsigned done = out->transport_dbg(payload);
    require(done <= payload.get_data_length(), "a debug access moves more than was asked");
    return done;
  }
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    return out->get_direct_mem_ptr(payload, dmi);
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    in->invalidate_direct_mem_ptr(first, last);
  }

  /// Makes a non-blocking call, and checks its return path.
  tlm::tlm_sync_enum pass(Payload& payload, tlm::tlm_phase& phase, Time& delay, bool forward) {
    require(!std::exchange(calling_, true), "a non-blocking call is made from within another");
    const tlm::tlm_phase called = phase;
    const Time annotated = delay;
    // The initiator may release the payload in this call, and it is still to be looked at.
    const bool managed = payload.has_mm() && payload.get_ref_count() > 0;
    if (managed) payload.acquire();
    const tlm::tlm_sync_enum status = forward ? out->nb_transport_fw(payload, phase, delay)
                                              : in->nb_transport_bw(payload, phase, delay);
    calling_ = false;
    if (status == tlm::TLM_ACCEPTED) {
      require(phase == called && delay == annotated, "TLM_ACCEPTED comes with a change");
    } else if (status == tlm::TLM_UPDATED) {
      require(forward == (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP),
              "TLM_UPDATED comes with a phase of the caller's");
      move(payload, phase, delay);
    }
    if (status == tlm::TLM_COMPLETED || phase == tlm::END_RESP) complete(payload, delay);
    if (managed) payload.release();
    return status;
  }

  void begin(const Payload& payload, const Time& delay) {
    ++transactions_;
    const unsigned char* data = payload.get_data_ptr();
    const unsigned length = payload.get_data_length();
    require(!open_.contains(&payload), "a payload is used again before it has ended");
    require(data != nullptr && length != 0 && payload.get_streaming_width() != 0,
            "a transaction has no data, or no streaming width");
    require(
        payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE && !payload.is_dmi_allowed(),
        "a transaction begins with a response or the DMI hint set");
    Open open{payload.get_command(), payload.get_address(),           data, length, {},
              tlm::BEGIN_REQ,        sc_core::sc_time_stamp() + delay};
    if (payload.is_write() && data != nullptr) open.written.assign(data, data + length);
    open_.insert_or_assign(&payload, std::move(open));
  }

  void move(const Payload& payload, const tlm::tlm_phase& phase, const Time& delay) {
    Open* open = revisit(payload, delay);
    if (open == nullptr) return;
    const bool requested = open->phase == tlm::BEGIN_REQ;
    require(phase == tlm::END_REQ      ? requested
            : phase == tlm::BEGIN_RESP ? requested || open->phase == tlm::END_REQ
                                       : phase == tlm::END_RESP && open->phase == tlm::BEGIN_RESP,
            "a phase is out of order");
    if (phase == tlm::BEGIN_RESP) {
      require(!any_in(tlm::BEGIN_RESP), "a response begins before the last has ended");
      require_response(payload);
    }
    open->phase = phase;
  }

  void complete(const Payload& payload, const Time& delay) {
    if (revisit(payload, delay) != nullptr) require_response(payload);
    open_.erase(&payload);
  }

  /// The checks that hold at every timing point after the first.
  Open* revisit(const Payload& payload, const Time& delay) {
    const auto found = open_.find(&payload);
    require(found != open_.end(), "a phase comes for a transaction that is not open");
    if (found == open_.end()) return nullptr;
    Open& open = found->second;
    const Time time = sc_core::sc_time_stamp() + delay;
    require(time >= std::exchange(open.time, time), "a transaction's time goes back");
    const bool same =
        payload.get_command() == open.command && payload.get_address() == open.address &&
        payload.get_data_ptr() == open.data && payload.get_data_length() == open.length;
    require(same, "a transaction's attributes change");
    require(!same || std::equal(open.written.begin(), open.written.end(), open.data),
            "a write's data changes before it has ended");
    return &open;
  }

  void require_response(const Payload& payload) {
    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
            "the target sets no response status");
  }

  [[nodiscard]] bool any_in(tlm::tlm_phase_enum phase) const {
    return std::ranges::any_of(open_, [&](const auto& each) { return each.second.phase == phase; });
  }

  void require(bool kept, const char* violation) {
    if (kept) return;
    violations_.push_back(std::string(name()) + " at " + sc_core::sc_time_stamp().to_string() +
                          ": " + violation);
  }

  std::map<const Payload*, Open> open_;
  std::vector<std::string> violations_;
  int transactions_ = 0;
  bool calling_ = false;
};

}  // namespace embedding
