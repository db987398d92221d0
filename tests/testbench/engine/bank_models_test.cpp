// Users' models and monitors in place of an L1's banks.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <functional>

#include "isa/base/error.h"
#include "sc_models/l1_bank.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

/// Says by how many cycles an access is late, once the usual bank has served it.
using Meddle = std::function<Cycles(tlm::tlm_generic_payload&)>;

class InFront final : public BankModel {
 public:
  InFront(const sc_core::sc_module_name& name, const Context& context, BankId side, Meddle meddle)
      : BankModel(name),
        bank_("bank", context, side),
        clock_(context, context.domain_of(side.node)),
        meddle_(std::move(meddle)) {
    in_.register_b_transport(this, &InFront::b_transport);
    out_.bind(bank_.socket);
  }

  tlm::tlm_target_socket<>& target() override { return in_; }

 private:
  void b_transport(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
    out_->b_transport(transaction, delay);
    delay += clock_.length_of(meddle_(transaction));
  }

  tlm_utils::simple_target_socket<InFront> in_{"in"};
  tlm_utils::simple_initiator_socket<InFront> out_{"out"};
  L1Bank bank_;
  Clock clock_;
  Meddle meddle_;
};

RunOptions meddling(const Meddle& meddle) {
  return {.banks = [meddle](const char* name, const Context& context, BankId side) {
    return std::make_unique<InFront>(name, context, side, meddle);
  }};
}

TEST(BankModels, AMonitorChangesNoByteAndNoCycle) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Capture capture = random_program(seed, seed % 3 == 0 ? Care::kReckless : Care::kHazardFree);
    if (seed % 2 == 0)
      capture.machine.l1_ports = capture.machine.vector_l1_ports = RamPorts::kSingle;
    const Replay plain = run(capture);
    const Replay watched = run(capture, meddling([](auto&) { return 0; }));
    ASSERT_TRUE(same_bytes(watched.bytes, plain.bytes)) << seed;
    EXPECT_EQ(watched.report.cycles(), plain.report.cycles()) << seed;
  }
}

TEST(BankModels, AReadHasTheAddressAndTheLengthOfItsEntries) {
  using Access = std::tuple<bool, std::uint64_t, std::uint64_t>;
  std::vector<Access> seen;
  Program program;
  ClusterInstruction load = fill(Side::kA, program.random_entries(1), 1, 1);
  load.eoff = 5;
  program.send(kCluster, {load, gemm(2, 3, 4, 1)});
  run(program, meddling([&](tlm::tlm_generic_payload& transaction) {
        seen.emplace_back(transaction.is_write(), transaction.get_address() / sizeof(Entry),
                          transaction.get_data_length() / sizeof(Entry));
        return 0;
      }));
  EXPECT_THAT(seen, testing::ElementsAre(Access(true, 256 + 5, 1), Access(false, 256, 2 * 4),
                                         Access(false, 256, 3 * 4)));
}

TEST(BankModels, TheUnitsWaitForWhatIsLate) {
  // A round ends with a poll, and polls come at a multiple of the host's access time.
  constexpr Cycles kLate = 800;
  const auto added = [](const Program& program, bool write) {
    const RunOptions options = meddling([write](tlm::tlm_generic_payload& transaction) {
      return transaction.is_write() == write ? kLate : 0;
    });
    return run(program, options).report.cycles() - run(program).report.cycles();
  };
  Program product;
  product.send(kCluster, {fill(Side::kA, product.random_entries(1), 1), gemm(1, 1, 1),
                          drain(product.output(1), 1)});
  EXPECT_EQ(added(product, true), kLate);
  EXPECT_EQ(added(product, false), kLate);

  Program copy;
  copy.describe_memory(kCore, 0, copy.random_fp16(1), 1).describe_l1(kCore, 1, 8);
  copy.launch(kCore, {vfill(0), kVbar, vld(0, 1), kVhalt});
  EXPECT_EQ(added(copy, true), kLate);
  EXPECT_EQ(added(copy, false), 8 * kLate);
}

TEST(BankModels, NoDelayChangesASoundProgramsBytes) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Capture capture = random_program(seed);
    Random random(seed);
    const Replay late = run(capture, meddling([&](auto&) { return random.pick({0, 0, 1, 9}); }));
    ASSERT_EQ(late.report.outcome(), Outcome::kOk) << seed << problems_text(late.report);
    ASSERT_TRUE(same_bytes(late.bytes, run(capture, {.timing = Timing::kFast}).bytes)) << seed;
  }
}

TEST(BankModels, AnErrorResponseEndsTheRunAndTheFastModeIsRefused) {
  using testing::HasSubstr;
  Program program;
  program.send(kCluster, gemm(1, 1, 1, 1));
  RunOptions options = meddling([](tlm::tlm_generic_payload& transaction) {
    transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return 0;
  });
  std::string error;
  const auto attempt = [&] {
    try {
      run(program, options);
    } catch (const InputError& caught) {
      error = caught.what();
    }
  };
  EXPECT_NONFATAL_FAILURE(attempt(), "SystemC reports");
  EXPECT_THAT(error, testing::AllOf(HasSubstr("cluster_1_1.l1_a"), HasSubstr("TLM_ADDRESS_ERROR")));
  options.timing = Timing::kFast;
  EXPECT_THAT([&] { run(program, options); },
              testing::ThrowsMessage<InputError>(HasSubstr("needs the timed mode")));
}

}  // namespace
}  // namespace ktsim::test
