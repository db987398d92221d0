// Headers and payloads against their documented bits, and as text.
#include "isa/flit/flit.h"

#include <gtest/gtest.h>

#include "isa/flit/payloads.h"
#include "isa/mesh/unit_protocol.h"

namespace ktsim {
namespace {

TEST(Header, HasXAboveYThoughAPackedNodeHasYAboveX) {
  const Header header{{1, 2}, {3, 4}, FlitType::kSignal, 0xAB, true, 5};
  EXPECT_EQ(header.packed(), 0x1234'6ABDU);
  EXPECT_EQ(header.dst.packed(), 0x21);
}

TEST(Payload, AReadRequestHasItsDocumentedLayout) {
  const ReadRequest request{{0x12'3456'789A}, 3, true, false, true, 0x40, 0x33'2211, 3, 2};
  EXPECT_EQ(to_hex(encode(request)),
            "123456789a035040332211c08000000000000000000000000000000000000000");
}

TEST(Payload, ABurstIsAcknowledgedToItsSenderUnlessItNamesANode) {
  BurstDescriptor burst{2, 0x1234, 7, BurstDescriptor::kAskForAck, {0, 1}};
  EXPECT_EQ(to_hex(encode(burst)).substr(0, 14), "02123407011000");
  EXPECT_EQ(burst.ack_target({2, 2}), (NodeId{0, 1}));
  burst.ack = {};
  EXPECT_EQ(burst.ack_target({2, 2}), (NodeId{2, 2}));
}

TEST(Flit, PrintsItsTypeAndTheFieldsThatAreSet) {
  const Flit write{{{0, 1}, {1, 1}, FlitType::kWriteRequest, 2}, encode(WriteRequest{{0x40}, 7})};
  EXPECT_EQ(to_string(write), "MEM_WR_REQ src=(1,1) dst=(0,1) txn=2 addr=0x40 len=7");
  EXPECT_EQ(to_string(static_cast<FlitType>(15)), "TYPE_15");
}

TEST(Completion, AFaultWinsOverTheEndOfAKickWhichHidesTheResult) {
  const auto signal = [](bool last, Result result) {
    const Flit flit = completion_flit({1, 1}, {{1, 1}, {0, 1}, {}, 9, last}, result);
    EXPECT_EQ(flit.header, (Header{{0, 1}, {1, 1}, FlitType::kSignal, 9, true}));
    const auto fields = decode<Signal>(flit.payload);
    return std::pair(fields.code, fields.argument);
  };
  EXPECT_EQ(signal(false, {77}), std::pair(SignalCode::kDone, 77U));
  EXPECT_EQ(signal(true, {77}), std::pair(SignalCode::kBatchDone, 9U));
  EXPECT_EQ(signal(true, {4, true}), std::pair(SignalCode::kFault, 4U));
}

}  // namespace
}  // namespace ktsim
