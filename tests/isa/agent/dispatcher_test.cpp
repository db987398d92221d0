// The control registers, apart from their timing.
#include "isa/agent/dispatcher.h"

#include <gtest/gtest.h>

#include "isa/flit/payloads.h"

namespace ktsim {
namespace {

using enum Register;

class Registers : public testing::Test {
 protected:
  void kick(std::uint64_t base, std::uint64_t length) {
    agent_.write(kProgBase, base);
    agent_.write(kProgLen, length);
    agent_.write(kProgKick, 1);
  }
  void signal(NodeId from, SignalCode code, std::uint32_t argument = 0) {
    agent_.receive({{{0, 1}, from, FlitType::kSignal}, encode(Signal{code, argument})});
  }

  Machine machine_;
  Dispatcher agent_{machine_};
};

TEST_F(Registers, HaveTheirResetValues) {
  EXPECT_EQ(agent_.read(kCaps), 0x3'0104'0120U);
  EXPECT_EQ(agent_.read(kStatus), 4U);
  EXPECT_EQ(agent_.read(kRxStatus), 1U << 16);
  EXPECT_EQ(agent_.read(node_status_register({1, 1})), 0U);
}

TEST_F(Registers, SomeReadBackAndOthersReadZero) {
  for (const Register offset : {kCtrl, kIrqEnable, kProgDst, kProgLen, kProgBase, kProgCred}) {
    agent_.write(offset, 0x21);
    EXPECT_EQ(agent_.read(offset), 0x21U);
  }
  for (const Register offset : {kTxFlit, staging_register(3), Register{0x18}, Register{0xFFF8}}) {
    agent_.write(offset, 0x21);
    EXPECT_EQ(agent_.read(offset), 0U);
  }
}

TEST_F(Registers, ADispatchStampsTheLiveDestinationAndItsOwnSource) {
  agent_.write(staging_register(6) + 3, 0xAB);
  agent_.write(staging_register(6) + 4, 0xFFFF'5408);
  agent_.write(kProgCred, 9);
  agent_.write(kProgDst, 0x11);
  kick(5, 2);
  EXPECT_EQ(agent_.read(kProgStat), 9U << 17 | 2 << 1 | 1);
  EXPECT_EQ(agent_.take_staged().flit.header.dst, (NodeId{1, 1}));
  agent_.write(kProgDst, 0x32);
  const Dispatcher::Staged second = agent_.take_staged();
  EXPECT_EQ(second.slot, 6);
  EXPECT_EQ(second.flit.header.packed(), 0x2301'5408U);
  EXPECT_EQ(second.flit.payload.limbs[3], 0xABU);
  EXPECT_EQ(agent_.read(kProgStat) & 0x1FFFF, 1U << 1);
}

TEST_F(Registers, AKickOfNothingOrDuringADispatchIsIgnored) {
  kick(0, 0);
  EXPECT_FALSE(agent_.running());
  kick(3, 1);
  kick(7, 4);
  agent_.write(kTxKick, 1);
  EXPECT_FALSE(agent_.take_raw_flit().has_value());
  EXPECT_EQ(agent_.take_staged().slot, 3);
  EXPECT_FALSE(agent_.running());
}

TEST_F(Registers, OnlyAPlainCompletionReturnsCredit) {
  kick(0, 3);
  signal({1, 1}, SignalCode::kBatchDone);
  signal({1, 1}, SignalCode::kFault);
  signal({1, 1}, SignalCode::kDataReceived);
  EXPECT_FALSE(agent_.can_dispatch());
  EXPECT_EQ(agent_.blockage().value().want, 3);
  signal({1, 1}, SignalCode::kDone);
  EXPECT_TRUE(agent_.can_dispatch());
  agent_.spend_credit();
  EXPECT_FALSE(agent_.can_dispatch());
}

TEST_F(Registers, SignalsAreCountedBySourceAndKeepTheLastCode) {
  signal({2, 3}, SignalCode::kDone, 1);
  signal({1, 1}, SignalCode::kDone, 2);
  signal({2, 3}, SignalCode::kFault, 0xABCD'1234);
  EXPECT_EQ(agent_.read(Register{0x1000 + 8 * 0x32}), 0x04AB'CD12'3400'0201U);
  EXPECT_EQ(agent_.read(kSigDone), 3U);
  agent_.write(kSigDone, 5);
  EXPECT_EQ(agent_.read(kSigDone), 0U);
}

TEST_F(Registers, TheMailboxKeepsOrderAndItsOverflowSticks) {
  constexpr std::uint64_t kHeld = 16 + kFifoOutputStages;
  for (std::uint64_t index = 0; index <= kHeld; ++index) {
    agent_.receive({{{0, 1}, {1, 1}, FlitType::kControl}, {{index + 100}}});
  }
  EXPECT_EQ(agent_.read(kRxFlit + 4), 0x0111'7000U);
  for (std::uint64_t index = 0; index < kHeld; ++index) {
    EXPECT_EQ(agent_.read(kRxStatus), 1U << 17);
    EXPECT_EQ(agent_.read(kRxFlit), index + 100);
    agent_.write(kRxPop, 1);
  }
  agent_.write(kRxPop, 1);
  EXPECT_EQ(agent_.read(kRxStatus), 3U << 16);
}

}  // namespace
}  // namespace ktsim
