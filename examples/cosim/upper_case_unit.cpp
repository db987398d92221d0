// A SystemC unit of one's own at a node: each instruction turns a word of text into upper case.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <cctype>
#include <deque>

#include "isa/mesh/unit_protocol.h"
#include "sc_models/clock.h"
#include "sc_models/foreign_unit.h"
#include "testbench/cli/seat_main.h"

namespace {

using namespace ktsim;

/// An instruction is the word's address. Memory answers in order, so several can be under way.
class UpperCaseUnit final : public ForeignUnit {
 public:
  UpperCaseUnit(const sc_core::sc_module_name& name, const Context& context, NodeId node)
      : ForeignUnit(name),
        node_(node),
        memory_(context.machine().map.memory_port_of(node)),
        clock_(context.machine()) {
    in.bind(receiver_);
    sender_.bind(out);
    receiver_.register_nb_transport_fw(this, &UpperCaseUnit::receive);
    sender_.register_nb_transport_bw(this, &UpperCaseUnit::taken_late);
    SC_METHOD(send);
    sensitive << may_send_;
  }

 private:
  SC_HAS_PROCESS(UpperCaseUnit);

  struct Outbound {
    Flit flit;
    Cycle ready;
  };

  /// The unit always has room, so it takes each flit in the cycle from which it is valid.
  tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& /*phase*/,
                             sc_core::sc_time& delay) {
    execute(flit_of(transaction), clock_.after(delay) + 1);
    may_send_.notify(sc_core::SC_ZERO_TIME);
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  }

  void execute(Flit flit, Cycle ready) {
    const auto to_memory = [&](FlitType type, const Word& payload) {
      const bool last = type != FlitType::kWriteRequest;
      outbound_.push_back({{{memory_, node_, type, 0, last}, payload}, ready});
    };
    if (flit.header.type == FlitType::kInstruction) {
      reading_.push_back({flit.payload.limbs[0]});
      running_.push_back(flit.header);
      to_memory(FlitType::kReadRequest, encode(ReadRequest{reading_.back()}));
    } else if (flit.header.type == FlitType::kReadResponse && !reading_.empty()) {
      for (std::byte& letter : flit.payload.bytes())
        letter = static_cast<std::byte>(std::toupper(std::to_integer<int>(letter)));
      to_memory(FlitType::kWriteRequest, encode(WriteRequest{reading_.front()}));
      to_memory(FlitType::kWriteData, flit.payload);
      reading_.pop_front();
    } else if (flit.header.type == FlitType::kWriteAck && !running_.empty()) {
      outbound_.push_back({completion_flit(node_, running_.front(), {}), ready});
      running_.pop_front();
    } else {
      fail("the upper-case unit has no use for " + to_string(flit));
    }
  }

  /// A flit a cycle, and none while the mesh has yet to say when it takes the last.
  void send() {
    for (; !outbound_.empty() && is_known(last_taken_); outbound_.pop_front()) {
      const auto& [flit, ready] = outbound_.front();
      tlm::tlm_generic_payload& transaction = pool_.make(flit);
      tlm::tlm_phase phase = tlm::BEGIN_REQ;
      sc_core::sc_time delay = clock_.until(std::max({ready, last_taken_ + 1, clock_.now() + 1}));
      last_taken_ = kNever;
      if (sender_->nb_transport_fw(transaction, phase, delay) == tlm::TLM_COMPLETED)
        taken(transaction, delay);
    }
  }

  tlm::tlm_sync_enum taken_late(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& /*phase*/,
                                sc_core::sc_time& delay) {
    taken(transaction, delay);
    may_send_.notify(sc_core::SC_ZERO_TIME);
    return tlm::TLM_COMPLETED;
  }

  void taken(tlm::tlm_generic_payload& transaction, const sc_core::sc_time& delay) {
    last_taken_ = clock_.after(delay);
    transaction.release();
  }

  tlm_utils::simple_target_socket<UpperCaseUnit, kLinkBits> receiver_{"receiver"};
  tlm_utils::simple_initiator_socket<UpperCaseUnit, kLinkBits> sender_{"sender"};
  NodeId node_;
  NodeId memory_;
  Clock clock_;
  FlitPool pool_;
  sc_core::sc_event may_send_;
  std::deque<Address> reading_;
  std::deque<Header> running_;
  std::deque<Outbound> outbound_;
  Cycle last_taken_ = kLongAgo;
};

}  // namespace

int main(int argc, char** argv) {
  ktsim_add_models();
  return seat_main(argc, argv, {seat<UpperCaseUnit>({1, 0})});
}
