// A device as the host sees it: discovery through the mailbox, and several in one process.
#include "isa/agent/device.h"

#include <gtest/gtest.h>

#include "isa/flit/payloads.h"
#include "testbench/engine/devices.h"
#include "testbench/host/host.h"
#include "tests/support/program.h"
#include "tests/support/random_program.h"
#include "tests/support/same_bytes.h"

namespace ktsim::test {
namespace {

using enum Register;

class Mailbox : public testing::TestWithParam<Timing> {
 protected:
  /// Sends a control request as the driver does, and takes what comes back.
  std::optional<Flit> ask(NodeId node, int index, NodeId from = {}) {
    const Word payload = encode(Control{0, index});
    for (int part = 0; const std::uint64_t limb : payload.limbs)
      device_->write(kTxFlit + part++, limb);
    device_->write(kTxFlit + 4, Header{node, from, FlitType::kControl, 7}.packed());
    device_->write(kTxKick, 1);
    device_->settle();
    if ((device_->read(kRxStatus) >> 16 & 1) != 0) return std::nullopt;
    Flit reply{Header::unpack(device_->read(kRxFlit + 4)), {}};
    for (int part = 0; std::uint64_t & limb : reply.payload.limbs)
      limb = device_->read(kRxFlit + part++);
    device_->write(kRxPop, 1);
    return reply;
  }
  std::uint64_t value(NodeId node, int index) {
    return decode<Control>(ask(node, index).value().payload).value;
  }

  Context context_;
  std::unique_ptr<Device> device_ = make_device(GetParam(), context_);
};

TEST_P(Mailbox, EveryUnitSaysWhatItIs) {
  const MeshMap& map = context_.machine().map;
  for (const NodeId node : map.units()) {
    const Flit reply = ask(node, 0).value();
    EXPECT_EQ(reply.header, (Header{{}, node, FlitType::kControl, 7, true}));
    EXPECT_EQ(decode<Control>(reply.payload).op, Control::kReply);
    EXPECT_EQ(decode<Control>(reply.payload).value, map.kind(node) == NodeKind::kCluster
                                                        ? 0x4D47'0420'2000'0000U
                                                        : 0x5643'0420'2000'0000U);
  }
  EXPECT_EQ(value(kCluster, 4), 0U);
}

TEST_P(Mailbox, AnEmptyNodeIsSilentAndAMemoryPortHandsTheFlitBack) {
  EXPECT_FALSE(ask({3, 1}, 0).has_value());
  EXPECT_EQ(ask({0, 2}, 0).value().header, (Header{{0, 2}, {}, FlitType::kControl, 7}));
}

TEST_P(Mailbox, ARequestInAUnitsNameComesToAnEnd) { EXPECT_FALSE(ask(kCluster, 0, kCore)); }

TEST_P(Mailbox, StatusAndCountersFollowAUnitThatIsStuck) {
  EXPECT_EQ(value(kCluster, 1), 512ULL << 32);
  Program program("3x2");
  program.send(kCluster, {gemm(1, 1, 1), fill(Side::kA, {}, 256), gemm(1, 1, 1)});
  ASSERT_TRUE(replay(program.capture(), *device_, context_, {}).has_value());
  EXPECT_EQ(value(kCluster, 1), 1ULL << 63 | 511ULL << 32);
  EXPECT_EQ(value(kCluster, 2) >> 32, 1U);
}

INSTANTIATE_TEST_SUITE_P(BothModes, Mailbox, testing::ValuesIn(kBothModes));

TEST(Device, TwoThatTakeTurnsInOneProcessDoNotDisturbEachOther) {
  struct Card {
    explicit Card(std::uint64_t seed) : whole(random_program(seed)) {}

    void perform(std::size_t op) {
      if (op >= whole.ops.size()) return;
      Capture part = whole;
      part.ops = {whole.ops[op]};
      EXPECT_FALSE(replay(part, *device, context, [&](std::span<const std::byte> piece) {
        bytes.insert(bytes.end(), piece.begin(), piece.end());
      }));
    }

    Capture whole;
    Context context{whole.machine};
    std::unique_ptr<Device> device = make_device(Timing::kTimed, context);
    Bytes bytes;
  };
  Card one(1);
  Card other(2);
  Card alone(2);
  for (std::size_t op = 0; op < alone.whole.ops.size(); ++op) alone.perform(op);
  for (std::size_t op = 0; op < one.whole.ops.size() + other.whole.ops.size(); ++op) {
    one.perform(op);
    other.perform(op);
  }
  EXPECT_TRUE(same_bytes(one.bytes, run(one.whole).bytes));
  EXPECT_TRUE(same_bytes(other.bytes, alone.bytes));
  EXPECT_EQ(other.device->now(), alone.device->now());
}

}  // namespace
}  // namespace ktsim::test
