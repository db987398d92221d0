// Sorts outgoing flits by type, and ties each to its instruction, address or burst.
#include "testbench/cosim/streams.h"

#include <utility>

#include "isa/cluster/instruction.h"
#include "isa/flit/payloads.h"
#include "isa/machine/unit_kind.h"

namespace ktsim {
namespace {

constexpr Bits kSignalArgument = std::get<1>(Signal::fields()).bits;
constexpr Bits kControlValue = std::get<2>(Control::fields()).bits;

}  // namespace

Stream stream_of(const Flit& flit) {
  switch (flit.header.type) {
    case FlitType::kSignal:
      return decode<Signal>(flit.payload).code == SignalCode::kDataReceived ? Stream::kAcks
                                                                            : Stream::kCompletions;
    case FlitType::kReadRequest: return Stream::kReads;
    case FlitType::kWriteRequest:
    case FlitType::kWriteData: return Stream::kWrites;
    case FlitType::kData: return Stream::kBursts;
    default: return Stream::kOthers;
  }
}

void PortFollower::received(const Flit& flit) {
  if (flit.header.type == FlitType::kInstruction) instructions_.push_back(flit);
}

int PortFollower::next_word(const Flit& data) {
  if (std::exchange(drain_, data.origin) != data.origin) drained_ = 0;
  return drained_++;
}

Expected PortFollower::sent(const Flit& flit) {
  Expected expected{flit};
  switch (flit.header.type) {
    case FlitType::kSignal:
      if (stream_of(flit) == Stream::kAcks) break;
      if (decode<Signal>(flit.payload).code != SignalCode::kFault &&
          instruction_set(kind_).traits(instructions_.front().payload).returns_cycles) {
        expected.timing = kSignalArgument;
      }
      expected.flit.origin = running();
      instructions_.pop_front();
      break;
    case FlitType::kControl:
      // Index 0 says what the unit is. The others are its status and counters.
      if (decode<Control>(flit.payload).index != 0) expected.timing = kControlValue;
      break;
    case FlitType::kWriteRequest:
      write_cursor_ = decode<WriteRequest>(flit.payload).addr.word_aligned();
      break;
    case FlitType::kWriteData:
      expected.address = std::exchange(write_cursor_, write_cursor_ + kWordBytes);
      expected.word = next_word(flit);
      break;
    case FlitType::kData:
      expected.opens_burst = !std::exchange(in_burst_, !flit.header.last);
      if (expected.opens_burst) {
        is_raw_burst_ = kind_ == NodeKind::kCluster &&
                        decode<BurstDescriptor>(flit.payload).buffer == kBufferTile;
      } else if (!is_raw_burst_) {
        expected.word = next_word(flit);
      }
      break;
    default: break;
  }
  return expected;
}

}  // namespace ktsim
