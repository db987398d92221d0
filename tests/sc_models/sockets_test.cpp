// The modules as TLM-2.0 components in someone else's platform.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "examples/embedding/protocol_checker.h"
#include "isa/mesh/memory.h"
#include "sc_models/accelerator.h"
#include "sc_models/dram.h"
#include "sc_models/l1_bank.h"
#include "sc_models/payload.h"
#include "testbench/engine/kernel_scope.h"
#include "tests/support/dump.h"
#include "tests/support/program.h"
#include "tests/support/same_bytes.h"
#include "tests/support/sandbox.h"

namespace ktsim::test {
namespace {

using embedding::ProtocolChecker;
using sc_core::sc_time;
using tlm::tlm_generic_payload;

/// Each test has a kernel of its own.
class Sockets : public testing::Test {
 protected:
  tlm_generic_payload& access(tlm::tlm_command command, std::uint64_t address,
                              std::span<const std::byte> bytes) {
    prepare(transaction_, command, address, bytes);
    return transaction_;
  }
  template <class Socket>
  tlm::tlm_response_status transport(Socket& socket, tlm_generic_payload& transaction) {
    sc_time delay;
    socket->b_transport(transaction, delay);
    return transaction.get_response_status();
  }
  static void run_for(double microseconds) { sc_core::sc_start(microseconds, sc_core::SC_US); }

  KernelScope kernel_;
  KernelScope::Active active_{kernel_};
  tlm_generic_payload transaction_;
};

template <unsigned Bits>
struct Initiator : sc_core::sc_module {
  explicit Initiator(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {}
  auto operator->() { return socket.operator->(); }

  tlm_utils::simple_initiator_socket<Initiator, Bits> socket{"socket"};
};

TEST_F(Sockets, AWarningOfSystemCFailsATest) {
  EXPECT_NONFATAL_FAILURE(SC_REPORT_WARNING("ktsim", "made up"), "made up");
}

class DramSockets : public Sockets {
 protected:
  DramSockets() {
    reads_.socket.bind(dram_.reads);
    writes_.socket.bind(dram_.writes);
    host_.socket.bind(dram_.host);
    run_for(1);
  }

  Dram dram_{"dram", {.clock_mhz = 1000}};
  Initiator<kDramBits> reads_{"reads"};
  Initiator<kDramBits> writes_{"writes"};
  Initiator<kDramBits> host_{"host"};
  const Word value_{{1, 2, 3, 4}};
  Word seen_;
};

TEST_F(DramSockets, DebugBlockingAndDirectAccessesSeeOneMemory) {
  EXPECT_EQ(writes_->transport_dbg(access(tlm::TLM_WRITE_COMMAND, 0x5020, value_.bytes())), 32U);
  EXPECT_EQ(transport(host_, access(tlm::TLM_READ_COMMAND, 0x5020, seen_.bytes())),
            tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(seen_, value_);
  EXPECT_TRUE(transaction_.is_dmi_allowed());

  tlm::tlm_dmi dmi;
  ASSERT_TRUE(host_->get_direct_mem_ptr(transaction_, dmi));
  EXPECT_TRUE(dmi.is_read_write_allowed());
  EXPECT_EQ(dmi.get_start_address(), 0x5000U);
  EXPECT_EQ(dmi.get_end_address(), 0x5FFFU);
  dmi.get_dmi_ptr()[0x20] += 8;
  reads_->transport_dbg(access(tlm::TLM_READ_COMMAND, 0x5020, seen_.bytes()));
  EXPECT_EQ(seen_, (Word{{9, 2, 3, 4}}));
}

TEST_F(DramSockets, TheHostsSocketAlsoTakesNonBlockingAccesses) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_time delay;
  EXPECT_EQ(host_->nb_transport_fw(access(tlm::TLM_WRITE_COMMAND, 0, value_.bytes()), phase, delay),
            tlm::TLM_COMPLETED);
  transport(host_, access(tlm::TLM_READ_COMMAND, 0, seen_.bytes()));
  EXPECT_EQ(seen_, value_);
}

TEST_F(DramSockets, AWriteShowsThroughDmiWhenItLands) {
  tlm::tlm_dmi dmi;
  ASSERT_TRUE(host_->get_direct_mem_ptr(access(tlm::TLM_READ_COMMAND, 0, {}), dmi));
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_time delay(100, sc_core::SC_NS);
  EXPECT_EQ(
      writes_->nb_transport_fw(access(tlm::TLM_WRITE_COMMAND, 0, value_.bytes()), phase, delay),
      tlm::TLM_COMPLETED);
  EXPECT_EQ(delay, sc_time(110, sc_core::SC_NS));
  run_for(0.099);
  EXPECT_EQ(dmi.get_dmi_ptr()[0], 0);
  run_for(0.003);
  EXPECT_EQ(dmi.get_dmi_ptr()[0], 1);
}

TEST_F(DramSockets, WhatItCannotDoGetsAnErrorResponse) {
  const auto read = [&](std::uint64_t at) -> auto& {
    return access(tlm::TLM_READ_COMMAND, at, seen_.bytes());
  };
  EXPECT_EQ(transport(host_, read(kAddressSpace - 8)), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(host_->transport_dbg(read(kAddressSpace)), 0U);
  tlm::tlm_dmi dmi;
  EXPECT_FALSE(host_->get_direct_mem_ptr(transaction_, dmi));

  read(0).set_streaming_width(8);
  EXPECT_EQ(transport(host_, transaction_), tlm::TLM_BURST_ERROR_RESPONSE);

  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_time delay;
  EXPECT_EQ(writes_->nb_transport_fw(read(0), phase, delay), tlm::TLM_COMPLETED);
  EXPECT_EQ(transaction_.get_response_status(), tlm::TLM_COMMAND_ERROR_RESPONSE);

  unsigned char enables = TLM_BYTE_ENABLED;
  read(0).set_byte_enable_ptr(&enables);
  EXPECT_EQ(transport(host_, transaction_), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
}

TEST_F(Sockets, AnL1BankIsOpenToADebuggerAndNoticesNothing) {
  Context context;
  int accesses = 0;
  context.events().subscribe<BankAccessed>([&](const BankAccessed&) { ++accesses; });
  L1Bank bank("bank", context, {kCore, BankSide::kVector});
  Initiator<32> debugger("debugger");
  debugger.socket.bind(bank.socket);
  run_for(1);

  constexpr std::uint64_t kEnd = 512 * kWordBytes;
  Word word{{1, 2, 3, 4}};
  EXPECT_EQ(debugger->transport_dbg(access(tlm::TLM_WRITE_COMMAND, kEnd - 16, word.bytes())), 16U);
  EXPECT_EQ(debugger->transport_dbg(access(tlm::TLM_READ_COMMAND, kEnd - 32, word.bytes())), 32U);
  EXPECT_EQ(word, (Word{{0, 0, 1, 2}}));
  EXPECT_EQ(debugger->transport_dbg(access(tlm::TLM_READ_COMMAND, kEnd + 1, word.bytes())), 0U);
  EXPECT_EQ(transport(debugger, access(tlm::TLM_WRITE_COMMAND, 0, word.bytes())),
            tlm::TLM_COMMAND_ERROR_RESPONSE);

  tlm::tlm_dmi dmi;
  ASSERT_TRUE(debugger->get_direct_mem_ptr(transaction_, dmi));
  EXPECT_FALSE(dmi.is_write_allowed());
  EXPECT_EQ(dmi.get_dmi_ptr()[kEnd - 8], 2);
  EXPECT_EQ(accesses, 0);
}

/// A test plays both sides of the checker, and each side accepts every call.
class Checked : public Sockets, private tlm::tlm_mm_interface {
 protected:
  struct Sides : sc_core::sc_module {
    explicit Sides(const sc_core::sc_module_name& name) : sc_core::sc_module(name) {
      initiator.register_nb_transport_bw(this, &Sides::accept);
      target.register_nb_transport_fw(this, &Sides::accept);
    }
    tlm::tlm_sync_enum accept(tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                              sc_time& delay) {
      delay += added;
      return tlm::TLM_ACCEPTED;
    }

    tlm_utils::simple_initiator_socket<Sides, 32> initiator{"initiator"};
    tlm_utils::passthrough_target_socket<Sides, 32> target{"target"};
    sc_time added;
  };

  Checked() {
    sides_.initiator.bind(checker_.in);
    checker_.out.bind(sides_.target);
    run_for(1);
    for (tlm_generic_payload* payload : {&first_, &second_}) {
      prepare(*payload, tlm::TLM_WRITE_COMMAND, 0, data_.bytes());
      payload->acquire();
    }
  }

  void call(tlm_generic_payload& payload, tlm::tlm_phase phase, double nanoseconds = 0) {
    sc_time delay(nanoseconds, sc_core::SC_NS);
    if (phase == tlm::BEGIN_RESP && answers_) payload.set_response_status(tlm::TLM_OK_RESPONSE);
    phase == tlm::BEGIN_REQ || phase == tlm::END_RESP
        ? sides_.initiator->nb_transport_fw(payload, phase, delay)
        : sides_.target->nb_transport_bw(payload, phase, delay);
  }
  void expect_first(const char* violation) {
    EXPECT_THAT(checker_.violations().at(0), testing::HasSubstr(violation));
  }

  ProtocolChecker<32> checker_{"checker"};
  Sides sides_{"sides"};
  Word data_;
  tlm_generic_payload first_{this};
  tlm_generic_payload second_{this};
  bool answers_ = true;

 private:
  void free(tlm_generic_payload* /*payload*/) override {}
};

TEST_F(Checked, FourPhasesInOrderAreNoViolation) {
  call(first_, tlm::BEGIN_REQ);
  expect_first("never ends");
  for (const auto phase : {tlm::END_REQ, tlm::BEGIN_RESP, tlm::END_RESP}) call(first_, phase);
  EXPECT_THAT(checker_.violations(), testing::IsEmpty());
}

TEST_F(Checked, TwoRequestsAtOnce) {
  call(first_, tlm::BEGIN_REQ);
  call(second_, tlm::BEGIN_REQ);
  expect_first("a request begins before the last has ended");
}

TEST_F(Checked, TwoResponsesAtOnce) {
  for (tlm_generic_payload* payload : {&first_, &second_}) {
    call(*payload, tlm::BEGIN_REQ);
    call(*payload, tlm::BEGIN_RESP);
  }
  expect_first("a response begins before the last has ended");
}

TEST_F(Checked, EachFaultOfOneTransaction) {
  sides_.added = sc_time(1, sc_core::SC_NS);
  call(first_, tlm::BEGIN_REQ, 10);
  sides_.added = sc_time();
  call(first_, tlm::END_REQ, 5);
  call(first_, tlm::END_REQ, 5);
  answers_ = false;
  data_.limbs[0] = 1;
  call(first_, tlm::BEGIN_RESP, 5);
  using testing::HasSubstr;
  EXPECT_THAT(checker_.violations(),
              testing::ElementsAre(HasSubstr("TLM_ACCEPTED comes with a change"),
                                   HasSubstr("time goes back"), HasSubstr("out of order"),
                                   HasSubstr("data changes"), HasSubstr("no response status"),
                                   HasSubstr("never ends")));
}

/// The base protocol's ways from a request to its response.
enum class Answer : std::uint8_t {
  kCompleted,
  kUpdatedToResponse,
  kUpdatedToEndOfRequest,
  kBackwardInTwoPhases,
  kBackwardResponseAlone,
  kError,
};

class ForeignDram : public sc_core::sc_module {
 public:
  ForeignDram(const sc_core::sc_module_name& name, SparseMemory& memory, Answer answer)
      : sc_core::sc_module(name), memory_(memory), answer_(answer) {
    socket.register_nb_transport_fw(this, &ForeignDram::forward);
  }

  tlm_utils::simple_target_socket<ForeignDram, kDramBits> socket{"socket"};

 private:
  tlm::tlm_sync_enum forward(tlm_generic_payload& transaction, tlm::tlm_phase& phase,
                             sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    const Address address{transaction.get_address()};
    if (transaction.is_read()) memory_.read(address, bytes_of(transaction));
    if (transaction.is_write()) memory_.write(address, bytes_of(transaction));
    transaction.set_response_status(answer_ == Answer::kError ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                              : tlm::TLM_OK_RESPONSE);
    const sc_time step(17, sc_core::SC_NS);
    const sc_time asked = std::exchange(delay, delay + step);
    switch (answer_) {
      case Answer::kCompleted:
      case Answer::kError: return tlm::TLM_COMPLETED;
      case Answer::kUpdatedToResponse: phase = tlm::BEGIN_RESP; return tlm::TLM_UPDATED;
      case Answer::kUpdatedToEndOfRequest:
        queue_.notify(transaction, tlm::BEGIN_RESP, delay + step);
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
      case Answer::kBackwardInTwoPhases: queue_.notify(transaction, tlm::END_REQ, delay); break;
      case Answer::kBackwardResponseAlone: break;
    }
    queue_.notify(transaction, tlm::BEGIN_RESP, delay + step);
    delay = asked;
    return tlm::TLM_ACCEPTED;
  }

  void backward(tlm_generic_payload& transaction, const tlm::tlm_phase& due) {
    tlm::tlm_phase phase = due;
    sc_time delay;
    EXPECT_EQ(socket->nb_transport_bw(transaction, phase, delay),
              due == tlm::BEGIN_RESP ? tlm::TLM_UPDATED : tlm::TLM_ACCEPTED);
  }

  SparseMemory& memory_;
  Answer answer_;
  tlm_utils::peq_with_cb_and_phase<ForeignDram> queue_{this, &ForeignDram::backward};
};

/// A platform that has only the accelerator in common with ktsim's own.
class Platform : public Sockets {
 protected:
  void build(Answer answer) {
    reads_.emplace("reads", memory_, answer);
    writes_.emplace("writes", memory_, answer);
    accelerator_.dram_reads.bind(read_checker_.in);
    read_checker_.out.bind(reads_->socket);
    accelerator_.dram_writes.bind(write_checker_.in);
    write_checker_.out.bind(writes_->socket);
    host_.socket.bind(accelerator_.control);
    run_for(1);
  }

  void write(Register offset, std::uint64_t value) {
    const auto address = static_cast<std::uint64_t>(offset);
    EXPECT_EQ(transport(host_, access(tlm::TLM_WRITE_COMMAND, address,
                                      std::as_bytes(std::span(&value, 1)))),
              tlm::TLM_OK_RESPONSE);
  }

  /// Three clusters on three memory ports, so that requests meet at DRAM.
  static Capture three_products() {
    Program program("3x2");
    for (const NodeId node : {NodeId{1, 1}, NodeId{1, 2}, NodeId{1, 3}}) {
      program.send(node, {fill(Side::kA, program.random_entries(4), 4),
                          fill(Side::kB, program.random_entries(4), 4), gemm(4, 4, 1),
                          drain(program.output(16), 16)});
    }
    return program.capture();
  }

  Bytes play(const Capture& capture) {
    Bytes output;
    for (const Op& op : capture.ops) {
      if (const auto* in = std::get_if<WriteOp>(&op)) memory_.write(in->address, in->bytes);
      if (const auto* round = std::get_if<Artifact>(&op)) dispatch(*round);
      if (const auto* out = std::get_if<ReadOp>(&op)) {
        output.resize(output.size() + out->size);
        memory_.read(out->address, std::span(output).last(out->size));
      }
    }
    return output;
  }

  void dispatch(const Artifact& round) {
    for (int slot = 0; const Artifact::Slot& flit : round.slots) {
      const Register first = staging_register(slot++);
      transport(host_, access(tlm::TLM_WRITE_COMMAND, static_cast<std::uint64_t>(first),
                              flit.payload.bytes()));
      write(first + 4, Header{.type = FlitType::kInstruction}.packed());
    }
    write(Register::kProgCred, 512);
    for (const Step& step : round.steps) {
      const auto* kick = std::get_if<Kick>(&step);
      if (kick == nullptr) continue;
      write(Register::kProgDst, kick->node.packed());
      write(Register::kProgBase, static_cast<std::uint64_t>(kick->base));
      write(Register::kProgLen, static_cast<std::uint64_t>(kick->count));
      write(Register::kProgKick, 1);
      run_for(0.1);
    }
    run_for(100);
  }

  Context context_;
  SparseMemory memory_;
  Accelerator accelerator_{"accelerator", context_};
  Initiator<kControlBits> host_{"host"};
  ProtocolChecker<kDramBits> read_checker_{"read_checker"};
  ProtocolChecker<kDramBits> write_checker_{"write_checker"};
  std::optional<ForeignDram> reads_;
  std::optional<ForeignDram> writes_;
};

class ForeignMemory : public Platform, public testing::WithParamInterface<int> {};

TEST_P(ForeignMemory, MayAnswerInAnyOfTheProtocolsWays) {
  build(static_cast<Answer>(GetParam()));
  const Capture capture = three_products();
  EXPECT_TRUE(same_bytes(play(capture), run(capture, {.timing = Timing::kFast}).bytes));
  EXPECT_FALSE(accelerator_.memory_busy());
  EXPECT_TRUE(accelerator_.blockages().empty());
  for (const auto* checker : {&read_checker_, &write_checker_}) {
    EXPECT_GT(checker->transactions(), 0);
    EXPECT_THAT(checker->violations(), testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(All, ForeignMemory, testing::Range(0, static_cast<int>(Answer::kError)));

TEST_F(Platform, ScTraceAddsTheSignalsToATraceFile) {
  const Sandbox sandbox;
  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file(sandbox.path("own").c_str());
  file->set_time_unit(1, sc_core::SC_PS);
  sc_trace(file, accelerator_, "tpu", {.nodes = {kCluster}});
  std::int64_t flits = 0;
  context_.events().subscribe<FlitMoved>([&](const FlitMoved& event) {
    if (event.link.to.is_unit() && event.link.to.at == kCluster) ++flits;
  });
  build(Answer::kCompleted);
  play(three_products());
  sc_core::sc_close_vcd_trace_file(file);

  const Dump dump = Dump::parse(sandbox.read("own.vcd"));
  EXPECT_FALSE(dump.signals.contains("SystemC.tpu.vector_1_0.busy"));
  const std::string port = "SystemC.tpu.cluster_1_1.noc_in";
  std::int64_t seen = 0;
  for (std::int64_t time = 0; time < dump.last_time; time += 3333) {
    if (dump.number_at(port + "_valid", time) > dump.number_at(port + "_busy", time)) ++seen;
  }
  EXPECT_GT(flits, 0);
  EXPECT_EQ(seen, flits);
}

TEST_F(Platform, AnErrorFromMemoryStopsTheRunAndNamesTheAddress) {
  build(Answer::kError);
  EXPECT_NONFATAL_FAILURE(EXPECT_THROW(play(three_products()), sc_core::sc_report),
                          "0x80100000 with TLM_ADDRESS_ERROR_RESPONSE");
}

}  // namespace
}  // namespace ktsim::test
