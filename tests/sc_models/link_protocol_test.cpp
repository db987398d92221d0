// A mesh's links under the base protocol's assertions, with a unit that takes its other ways.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "examples/embedding/protocol_checker.h"
#include "isa/base/error.h"
#include "isa/mesh/unit_protocol.h"
#include "sc_models/clock.h"
#include "sc_models/foreign_unit.h"
#include "tests/support/program.h"

namespace ktsim::test {
namespace {

enum class Sends : std::uint8_t { kBlocking, kEndingLate, kRefusing };

struct Mark : tlm::tlm_extension<Mark> {
  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new Mark; }
  void copy_from(const tlm::tlm_extension_base& /*other*/) override {}
};

/// For each instruction it writes many words, which fill the queues on their way, and completes.
class WordyUnit final : public ForeignUnit {
 public:
  static constexpr int kWords = 200;

  WordyUnit(const sc_core::sc_module_name& name, const Context& context, NodeId node, Sends sends)
      : ForeignUnit(name), node_(node), sends_(sends), clock_(context) {
    in.bind(inward_.in);
    inward_.out.bind(receiver_);
    sender_.bind(outward_.in);
    outward_.out.bind(out);
    receiver_.register_nb_transport_fw(this, &WordyUnit::receive);
    sender_.register_nb_transport_bw(this, &WordyUnit::answered);
    SC_THREAD(work);
    SC_METHOD(end_responses);
    sensitive << to_end_.get_event();
  }

  void finish() override {
    EXPECT_THAT(inward_.violations(), testing::IsEmpty());
    EXPECT_THAT(outward_.violations(), testing::IsEmpty());
    EXPECT_GT(waits_, 0);
  }

 private:
  SC_HAS_PROCESS(WordyUnit);

  tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    EXPECT_EQ(transaction.get_extension<Mark>(), nullptr);
    transaction.set_auto_extension(new Mark);
    const Flit flit = flit_of(transaction);
    if (flit.header.type == FlitType::kInstruction) {
      running_ = flit.header;
      begun_.notify(delay);
    }
    transaction.set_response_status(sends_ == Sends::kRefusing ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                               : tlm::TLM_OK_RESPONSE);
    transaction.set_dmi_allowed(true);
    phase = tlm::BEGIN_RESP;
    return tlm::TLM_UPDATED;
  }

  void work() {
    wait(begun_);
    for (std::uint64_t word = 0; word < kWords; ++word) {
      send({{kAgent, node_, FlitType::kWriteRequest}, encode(WriteRequest{{word * kWordBytes}})});
      send({{kAgent, node_, FlitType::kWriteData, 0, true}, {{word + 1}}});
    }
    wait(clock_.length_of(2000));
    send(completion_flit(node_, running_, {}));
  }

  void send(const Flit& flit) {
    tlm::tlm_generic_payload& transaction = pool_.make(flit);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = clock_.until(clock_.now() + 1);
    const sc_core::sc_time began = sc_core::sc_time_stamp() + sc_core::SC_ZERO_TIME;
    if (sends_ == Sends::kBlocking) {
      sender_->b_transport(transaction, delay);
    } else if (sender_->nb_transport_fw(transaction, phase, delay) != tlm::TLM_COMPLETED) {
      wait(answered_);
      delay = sc_core::SC_ZERO_TIME;
    }
    waits_ += sc_core::sc_time_stamp() != began ? 1 : 0;
    transaction.release();
    wait(delay);
  }

  tlm::tlm_sync_enum answered(tlm::tlm_generic_payload& transaction, tlm::tlm_phase& /*phase*/,
                              sc_core::sc_time& delay) {
    transaction.acquire();
    answered_.notify(delay);
    to_end_.notify(transaction, delay + clock_.length_of(30));
    return tlm::TLM_ACCEPTED;
  }

  void end_responses() {
    while (tlm::tlm_generic_payload* transaction = to_end_.get_next_transaction()) {
      tlm::tlm_phase phase = tlm::END_RESP;
      sc_core::sc_time delay;
      sender_->nb_transport_fw(*transaction, phase, delay);
      transaction->release();
    }
  }

  embedding::ProtocolChecker<kLinkBits> inward_{"inward"};
  embedding::ProtocolChecker<kLinkBits> outward_{"outward"};
  tlm_utils::passthrough_target_socket<WordyUnit, kLinkBits> receiver_{"receiver"};
  tlm_utils::simple_initiator_socket<WordyUnit, kLinkBits> sender_{"sender"};
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> to_end_{"to_end"};
  NodeId node_;
  Sends sends_;
  Clock clock_;
  FlitPool pool_;
  Header running_;
  sc_core::sc_event begun_;
  sc_core::sc_event answered_;
  int waits_ = 0;
};

Replay run_wordy(Sends sends) {
  Program program;
  Capture capture =
      program.send(kCluster, {ClusterInstruction{}}).read({}, WordyUnit::kWords).capture();
  capture.machine.router_queue_depth = 16;
  const auto make = [sends](const char* name, const Context& context, NodeId node) {
    return std::make_unique<WordyUnit>(name, context, node, sends);
  };
  return run(capture, {.seats = {{kCluster, make}}});
}

TEST(Links, TakeBlockingCallsAndResponsesThatEndLate) {
  std::vector<Word> wanted(WordyUnit::kWords);
  for (std::uint64_t word = 0; word < wanted.size(); ++word) wanted[word] = {{word + 1}};
  for (const Sends sends : {Sends::kBlocking, Sends::kEndingLate}) {
    const Replay replay = run_wordy(sends);
    EXPECT_EQ(replay.report.outcome(), Outcome::kOk);
    EXPECT_TRUE(std::ranges::equal(replay.bytes, std::as_bytes(std::span(wanted))));
  }
}

TEST(Links, AnErrorResponseStopsTheRunAndNamesTheLink) {
  const auto refused = [] {
    EXPECT_THAT([] { run_wordy(Sends::kRefusing); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("TLM_ADDRESS_ERROR")));
  };
  EXPECT_NONFATAL_FAILURE(refused(), "local_out: the receiver answers");
}

}  // namespace
}  // namespace ktsim::test
